// Where the keyboard is: the folds that advice can open, the confirmation, and a focus that is never lost.

import { button, checkbox, h, React, row, summary, t } from './kit.js';

const requests = new EventTarget();

/**
 * Opens a part of the card, and moves the focus to its field of that name, or else to its first control.
 * @param {FoldName | 'logs'} part
 * @param {string} [fieldName]
 */
export function reveal(part, fieldName) {
  requests.dispatchEvent(new CustomEvent(part, { detail: { fieldName } }));
}

/**
 * @param {FoldName | 'logs'} part
 * @param {(request: {fieldName?: string}) => void} onRequest
 */
export function useReveal(part, onRequest) {
  React.useEffect(() => {
    const listener = (/** @type {Event} */ event) => onRequest(/** @type {CustomEvent} */ (event).detail);
    requests.addEventListener(part, listener);
    return () => requests.removeEventListener(part, listener);
  });
}

/**
 * A section that draws, and so loads, its content once it has been opened.
 * @param {{name: FoldName, gist: string, children?: import('react').ReactNode}} props
 */
export function Fold({ name, gist, children }) {
  const ref = React.useRef(/** @type {HTMLDetailsElement | null} */ (null));
  // Undefined until it has been opened.
  const [isOpen, setOpen] = React.useState(/** @type {boolean | undefined} */ (undefined));
  const [request, setRequest] = React.useState(/** @type {{fieldName?: string} | undefined} */ (undefined));
  useReveal(name, (wanted) => {
    setOpen(true);
    setRequest(wanted);
  });
  React.useEffect(() => {
    const fold = ref.current;
    if (!request || !fold) return;
    fold.open = true;
    const targets = [`[name="${request.fieldName}"]`, 'input, select, button', 'summary'].map((selector) => fold.querySelector(selector));
    /** @type {HTMLElement} */ (targets.find(Boolean)).focus();
  }, [request]);
  return h(
    'details',
    { ref, className: 'sxb-fold', onToggle: () => setOpen(ref.current?.open) },
    summary(h('h3', null, t(name)), h('span', { className: 'sxb-note' }, gist)),
    // DSH's focus trap would count the controls of a closed fold, unless they are `hidden`.
    isOpen !== undefined && h('div', { className: 'sxb-stack', tabIndex: -1, hidden: !isOpen }, children),
  );
}

/**
 * The browser's own dialog, which takes the focus, keeps it inside and gives it back.
 * @param {{title: string, text: string, action: string, acknowledge?: string, onConfirm: () => unknown, onClose: () => void}} props
 */
export function Confirm({ title, text, action, acknowledge, onConfirm, onClose }) {
  const ref = React.useRef(/** @type {HTMLDialogElement | null} */ (null));
  const [isAcknowledged, setAcknowledged] = React.useState(!acknowledge);
  React.useEffect(() => ref.current?.showModal(), []);
  // The dialog's `close` event comes later: after the next key, or never if the action has replaced this part.
  const close = () => {
    ref.current?.close();
    onClose();
  };
  const confirm = () => {
    close();
    onConfirm();
  };
  // DSH's settings would take Escape and Tab for themselves.
  const onKeyDown = (/** @type {Event} */ event) => event.stopPropagation();
  return h(
    'dialog',
    { ref, className: 'sxb-confirm', 'aria-label': title, onCancel: close, onClose, onKeyDown },
    h(
      'div',
      { className: 'sxb-stack' },
      h('strong', null, title),
      h('p', null, text),
      acknowledge && checkbox(acknowledge, isAcknowledged, setAcknowledged),
      row(button(t('cancel'), close, { className: 'sxb-last' }), button(action, confirm, { primary: true, disabled: !isAcknowledged })),
    ),
  );
}

/** For a box that answers what the user has just done nearby, and may lie beyond the window's edge. */
export function useScrollToAnswer() {
  const ref = React.useRef(/** @type {HTMLElement | null} */ (null));
  React.useEffect(() => {
    const box = ref.current;
    if (box?.closest('form, .sxb-fold, .sxb-panel')?.contains(document.activeElement)) box.scrollIntoView({ block: 'nearest' });
  }, []);
  return ref;
}

/** When the focused control goes away, the focus moves to the nearest part around it, not to the page. */
export function useFocusKeeper() {
  const ref = React.useRef(/** @type {HTMLElement | null} */ (null));
  React.useEffect(() => {
    const card = /** @type {HTMLElement} */ (ref.current);
    /** @type {HTMLElement[]} From the focused control outwards. */
    let path = [];
    card.addEventListener('focusin', (event) => (path = event.composedPath().filter((node) => node instanceof HTMLElement)));
    const observer = new MutationObserver(() => {
      if (path.length === 0 || path[0].isConnected || document.activeElement !== document.body) return;
      path.find((node) => node.isConnected && node.hasAttribute('tabindex'))?.focus({ preventScroll: true });
    });
    observer.observe(card, { childList: true, subtree: true });
    return () => observer.disconnect();
  }, []);
  return ref;
}
