// The proxy in force, which carries searches, pages and downloads, and where it comes from.

import { useAnswer, useTask } from './api.js';
import { useDraft } from './draft.js';
import { button, field, form, input, note, t, warningsOf } from './kit.js';
import { problem, warnings } from './problem.js';

/** @type {Record<ProxyInForce['source'], {label: TextKey, url?: string} | undefined>} The way back from each source. */
const UNDO = {
  settings: { label: 'proxy.remove' },
  direct: { label: 'proxy.follow' },
  environment: { label: 'proxy.bypass', url: 'direct' },
  system: { label: 'proxy.bypass', url: 'direct' },
  none: undefined,
};

/** @type {Section} */
export function OutgoingProxy({ state }) {
  const { job, status, version } = state;
  const { shown, type, send, fault, failure, buttons } = useDraft({ proxy: '' });
  const other = useTask();
  const answer = useAnswer('proxy', version);
  const url = shown.proxy.trim();
  const disabled = job?.running === true;
  const undo = UNDO[status.proxy.source];
  const control = input(shown.proxy, type('proxy'), { placeholder: 'http://127.0.0.1:7890' });
  return form(
    () => send('setProxy', { url }),
    proxyNote(state),
    ...(answer.result?.others ?? []).map((/** @type {{pattern: string, url: string}} */ route) => note(`${route.pattern} → ${route.url}`)),
    field(t('proxy.url'), control, t('proxy.help'), fault('proxy')),
    failure ?? problem(other) ?? problem(answer),
    warnings(warningsOf(state, ['proxy'])),
    buttons(disabled || !url, undo && button(t(undo.label), () => other.run('setProxy', { url: undo.url }), { disabled })),
  );
}

/** @param {ProxyInForce} proxy */
export function proxyGist({ url }) {
  return url ?? t('proxy.gist');
}

/** @param {CardState} state */
export function proxyNote({ status, processProxy }) {
  const { source, url, variable = '', remembered } = status.proxy;
  if (url === undefined) return note(t(source === 'direct' ? 'proxy.direct' : 'proxy.none'));
  const isDshs = source === 'environment' && processProxy.active && URL.parse(url)?.origin === processProxy.url;
  const inherited = source === 'system' ? 'system' : isDshs ? 'process' : 'environment';
  const origin = source === 'settings' ? source : remembered ? 'remembered' : inherited;
  return note(t('proxy.now', { url, origin: t(`proxy.from.${origin}`, { variable }) }));
}
