// What is off until the user allows it: the paid retries, and a proxy for all of DSH.

import { useTask } from './api.js';
import { button, checkbox, field, form, h, input, note, problem, React, row, submit, t, ui } from './kit.js';

/** @type {Section} */
export function Fallback({ state: { fallback } }) {
  const task = useTask();
  const choice = (/** @type {'search' | 'fetch'} */ kind, /** @type {string} */ action) => {
    const { allowed, offered } = fallback[kind];
    const toggle = (/** @type {boolean} */ checked) => task.run(action, { allowed: checked });
    return h(
      'div',
      null,
      checkbox(t(`fallback.${kind}`), allowed, toggle, task.busy || (!offered && !allowed)),
      note(t(offered ? `fallback.${kind}.help` : 'fallback.absent')),
    );
  };
  return h(React.Fragment, null, choice('search', 'allowSearchFallback'), choice('fetch', 'allowFetchFallback'), problem(task.error));
}

/** @type {Section} */
export function ProcessProxy({ state: { processProxy } }) {
  const { url: remembered, active, obstacle } = processProxy;
  const task = useTask();
  const [url, setUrl] = React.useState(remembered ?? '');
  const [risk, setRisk] = React.useState(/** @type {'hidden' | 'shown' | 'acknowledged'} */ ('hidden'));
  const enable = () => {
    setRisk('hidden');
    void task.run('enableProcessProxy', { url, acknowledged: true });
  };
  return h(
    React.Fragment,
    null,
    form(
      () => setRisk('shown'),
      note(t('process.about')),
      obstacle && h('p', { className: 'sxb-warning' }, t(`process.${obstacle}`)),
      field(t('process.url'), input(url, setUrl, { placeholder: 'http://127.0.0.1:7890', disabled: active }), t('process.help')),
      problem(task.error),
      row(
        active && button(t('process.off'), () => task.run('disableProcessProxy')),
        !active && submit(t('process.on'), task.busy || !url.trim() || obstacle !== undefined),
        remembered && button(t('process.forget'), async () => (await task.run('forgetProcessProxy')) && setUrl('')),
      ),
    ),
    h(ui.RiskConfirmation, {
      open: risk !== 'hidden',
      title: t('process.title'),
      description: t('process.risk'),
      acknowledgeLabel: t('process.acknowledge'),
      cancelLabel: t('cancel'),
      confirmLabel: t('process.on'),
      acknowledged: risk === 'acknowledged',
      onAcknowledgedChange: (/** @type {boolean} */ checked) => setRisk(checked ? 'acknowledged' : 'shown'),
      onCancel: () => setRisk('hidden'),
      onConfirm: enable,
    }),
  );
}
