// The proxy through which SearXNG reaches its engines.

import { useAnswer, useTask } from './api.js';
import { button, field, form, input, note, problem, React, row, submit, t } from './kit.js';

/** @type {Section} */
export function OutgoingProxy({ state: { job } }) {
  const task = useTask();
  const { result, error } = useAnswer('proxy', task.done);
  const [url, setUrl] = React.useState('');
  const disabled = task.busy || job?.running === true;
  return form(
    async () => (await task.run('setProxy', { url: url.trim() })) && setUrl(''),
    result && note(result.url ? t('proxy.now', { url: result.url }) : t('proxy.none')),
    ...(result?.others ?? []).map((/** @type {{pattern: string, url: string}} */ other) => note(`${other.pattern} → ${other.url}`)),
    result?.shell && note(t('proxy.shell', result.shell)),
    field(t('proxy.url'), input(url, setUrl, { placeholder: 'http://127.0.0.1:7890' }), t('proxy.help')),
    problem(task.error ?? error),
    row(submit(t('save'), disabled || !url.trim()), result?.url && button(t('proxy.remove'), () => task.run('setProxy'), { disabled })),
  );
}
