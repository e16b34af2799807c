// The host's React, components and translations, and the small pieces that every section uses.
// All text goes through React, so results and logs never become markup.

/** @type {typeof import('react')} */
export let React;
/** @type {Primitives} */
export let ui;
/** @type {Translate} */
export let t;
/** @type {(type: any, props?: object | null, ...children: import('react').ReactNode[]) => import('react').ReactElement} */
export const h = (type, props, ...children) => React.createElement(type, props, ...children);

/**
 * @param {typeof React} react
 * @param {Primitives} primitives
 * @param {Translate} translate
 */
export function adopt(react, primitives, translate) {
  [React, ui, t] = [react, primitives, translate];
}

/**
 * For a key made from one of the binary's names, which may be newer than the dictionary.
 * @param {string} key
 */
export function translated(key) {
  const text = t(/** @type {TextKey} */ (key));
  return text === key ? undefined : text;
}

/**
 * @param {string} label
 * @param {() => unknown} onClick
 * @param {{primary?: boolean, disabled?: boolean, className?: string}} [look]
 */
export function button(label, onClick, { primary, ...rest } = {}) {
  return h(ui.Button, { variant: primary ? 'primary' : 'outline', size: 'sm', onClick, ...rest }, label);
}

/**
 * @param {string} label
 * @param {boolean} disabled
 */
export function submit(label, disabled) {
  return h(ui.Button, { type: 'submit', variant: 'primary', size: 'sm', disabled }, label);
}

/**
 * @param {() => unknown} onSubmit
 * @param {import('react').ReactNode[]} children
 */
export function form(onSubmit, ...children) {
  const handle = (/** @type {Event} */ event) => {
    event.preventDefault();
    onSubmit();
  };
  return h('form', { className: 'sxb-stack', onSubmit: handle }, ...children);
}

/**
 * @param {string} value
 * @param {(value: string) => void} onChange
 * @param {import('react').InputHTMLAttributes<HTMLInputElement>} [rest]
 */
export function input(value, onChange, rest) {
  const handle = (/** @type {{target: HTMLInputElement}} */ event) => onChange(event.target.value);
  return h(ui.Input, { className: 'sxb-input', value, onChange: handle, spellCheck: false, autoComplete: 'off', ...rest });
}

/**
 * @param {string} label
 * @param {import('react').ReactNode} control
 * @param {string} [help]
 */
export function field(label, control, help) {
  return h('div', { className: 'sxb-field' }, h('label', null, h('span', null, label), control), help && note(help));
}

/**
 * @param {string} label
 * @param {boolean} checked
 * @param {(checked: boolean) => unknown} onChange
 * @param {boolean} [disabled]
 */
export function checkbox(label, checked, onChange, disabled) {
  const handle = (/** @type {{target: HTMLInputElement}} */ event) => onChange(event.target.checked);
  return h('label', { className: 'sxb-check' }, h('input', { type: 'checkbox', checked, disabled, onChange: handle }), label);
}

/** @param {import('react').ReactNode[]} children */
export function row(...children) {
  return h('div', { className: 'sxb-row' }, ...children);
}

/** @param {string} text */
export function note(text) {
  return h('p', { className: 'sxb-note' }, text);
}

/** @param {Problem | undefined} error */
export function problem(error) {
  if (!error) return undefined;
  const title = translated(`error.${error.code}`);
  const parts = [title && h('strong', null, title), h('p', null, error.message), error.hint && note(error.hint)];
  return h('div', { className: 'sxb-problem', role: 'alert' }, ...parts);
}

/**
 * A section that draws, and so loads, its content once it has been opened.
 * @param {{title: string, summary?: string, children?: import('react').ReactNode}} props
 */
export function Fold({ title, summary, children }) {
  const [wasOpened, setOpened] = React.useState(false);
  return h(
    'details',
    { className: 'sxb-fold', onToggle: () => setOpened(true) },
    h('summary', null, h('h3', null, title), h('span', { className: 'sxb-note' }, summary)),
    wasOpened && h('div', { className: 'sxb-stack' }, children),
  );
}

/** @param {{title: string, text: string, action: string, onConfirm: () => unknown, onClose: () => void}} props */
export function Confirm({ title, text, action, onConfirm, onClose }) {
  const confirm = () => {
    onClose();
    onConfirm();
  };
  const footer = h(
    React.Fragment,
    null,
    h(ui.Button, { variant: 'outline', onClick: onClose }, t('cancel')),
    h(ui.Button, { variant: 'primary', onClick: confirm }, action),
  );
  return h(ui.Modal, { open: true, title, description: text, closeLabel: t('cancel'), onClose, footer });
}

/** @param {number} bytes */
export function megabytes(bytes) {
  return `${(bytes / 1e6).toFixed(1)} MB`;
}
