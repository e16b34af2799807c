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
  React = react;
  ui = primitives;
  t = translate;
}

/**
 * For a key made from one of the binary's names, which may be newer than the dictionary.
 * @param {string} key
 * @param {Values} [values]
 */
export function translated(key, values) {
  const text = t(/** @type {TextKey} */ (key), values);
  return text === key ? undefined : text;
}

/**
 * A disabled one only ignores clicks: the `disabled` attribute would take the keyboard's focus away.
 * @param {string} label
 * @param {(() => unknown) | undefined} onClick With none, it submits its form.
 * @param {{primary?: boolean, disabled?: boolean, className?: string}} [look]
 */
export function button(label, onClick, { primary, disabled, className } = {}) {
  const handle = (/** @type {Event} */ event) => (disabled ? event.preventDefault() : onClick?.());
  const look = { variant: primary ? 'primary' : 'outline', size: 'sm', className };
  return h(ui.Button, { ...look, type: onClick ? 'button' : 'submit', 'aria-disabled': disabled || undefined, onClick: handle }, label);
}

/**
 * @param {string} label
 * @param {boolean} disabled
 */
export function submit(label, disabled) {
  return button(label, undefined, { primary: true, disabled });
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
  return h('form', { className: 'sxb-stack', tabIndex: -1, onSubmit: handle }, ...children);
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
 * @param {string} value
 * @param {(value: string) => void} onChange
 * @param {string[][]} choices Each a value and its label.
 * @param {import('react').SelectHTMLAttributes<HTMLSelectElement>} [rest]
 */
export function select(value, onChange, choices, rest) {
  const handle = (/** @type {{target: HTMLSelectElement}} */ event) => onChange(event.target.value);
  return h('select', { value, onChange: handle, ...rest }, ...choices.map(([choice, label]) => h('option', { value: choice }, label)));
}

/**
 * @param {string} label
 * @param {import('react').ReactElement} control
 * @param {string} help
 * @param {string} [fault] Stands in place of the help, and brings the focus here.
 */
export function field(label, control, help, fault) {
  return h(Field, { label, control, help, fault });
}

/** @param {{label: string, control: import('react').ReactElement, help: string, fault?: string}} props */
function Field({ label, control, help, fault }) {
  const id = React.useId();
  const ref = React.useRef(/** @type {HTMLElement | null} */ (null));
  React.useEffect(() => {
    if (!fault) return;
    ref.current?.querySelector('input')?.focus();
    ref.current?.scrollIntoView({ block: 'nearest' });
  }, [fault]);
  const described = React.cloneElement(control, { 'aria-describedby': id, 'aria-invalid': fault ? true : undefined });
  const text = fault ? h('p', { id, key: 'fault', className: 'sxb-fault', role: 'alert' }, fault) : h('p', { id, className: 'sxb-note' }, help);
  return h('div', { ref, className: 'sxb-field' }, h('label', null, h('span', null, label), described), text);
}

/**
 * @param {string} label
 * @param {boolean} checked
 * @param {(checked: boolean) => unknown} onChange
 * @param {{disabled?: boolean, help?: string, tabIndex?: number, onFocus?: () => void}} [look]
 */
export function checkbox(label, checked, onChange, { disabled, help, ...rest } = {}) {
  const handle = (/** @type {{target: HTMLInputElement}} */ event) => disabled || onChange(event.target.checked);
  const box = h('input', { type: 'checkbox', checked, 'aria-disabled': disabled || undefined, onChange: handle, ...rest });
  return h('div', null, h('label', { className: 'sxb-check' }, box, label), help && note(help));
}

/** @param {import('react').ReactNode[]} children */
export function row(...children) {
  return h('div', { className: 'sxb-row' }, ...children);
}

/** @param {string} text */
export function note(text) {
  return h('p', { className: 'sxb-note' }, ...withWholeDates(text));
}

/**
 * A line may otherwise break at a date's hyphens.
 * @param {string} text
 */
export function withWholeDates(text) {
  return text.split(/(\d{4}-\d\d-\d\d)/).map((piece, at) => (at % 2 === 1 ? h('time', null, piece) : piece));
}

/**
 * DSH's focus trap knows a `summary` only by its `tabindex`, and wraps around before any that it does not know.
 * @param {import('react').ReactNode[]} children
 */
export function summary(...children) {
  return h('summary', { tabIndex: 0 }, ...children);
}

/**
 * The binary's own words, which are English.
 * @param {string[]} lines
 */
export function details(lines) {
  return h('details', { className: 'sxb-details' }, summary(t('details')), h('pre', { lang: 'en' }, lines.join('\n')));
}

/** @param {CardState} state */
export function canSearch({ options, status }) {
  return options.external || !['absent', 'preparing'].includes(status.state);
}

/**
 * Those of the last job, if it is of one of these kinds and has ended.
 * @param {CardState} state
 * @param {string[]} kinds
 */
export function warningsOf({ job }, kinds) {
  return job && !job.running && kinds.includes(job.kind) ? job.warnings : [];
}

/**
 * The day here, as 2026-03-31, which is how Swedish writes it.
 * @param {string | number} time
 */
export function day(time) {
  return new Date(time).toLocaleDateString('sv');
}

/**
 * The time here, with its day unless that is today.
 * @param {string | number} time
 */
export function clock(time) {
  const ofDay = new Date(time).toLocaleTimeString('sv');
  return day(time) === day(Date.now()) ? ofDay : `${day(time)} ${ofDay}`;
}

/** @param {number} bytes */
export function megabytes(bytes) {
  return `${(bytes / 1e6).toFixed(1)} MB`;
}
