// Keys for the engines that are APIs. A key can be saved or removed, and is never shown.

import { useAnswer, useTask } from './api.js';
import { useDraft } from './draft.js';
import { button, field, form, input, note, row, select, t, warningsOf } from './kit.js';
import { problem, warnings } from './problem.js';

/** @type {Section} */
export function EngineKeys({ state }) {
  const { job, status, version } = state;
  const answer = useAnswer('engines', version);
  const removal = useTask();
  /** @type {Engine[]} */
  const listed = answer.result?.engines ?? [];
  // The status has this moment's use.
  const keyed = listed.flatMap(({ name, key }) => (key ? { name, key: status.engines.find((now) => now.name === name)?.key ?? key } : []));
  const { shown, type, send, fault, failure, buttons } = useDraft({ name: keyed[0]?.name ?? '', key: '' });
  if (!answer.result) return problem(answer) ?? note(t('loading'));
  if (keyed.length === 0) return note(t('keys.absent'));

  const disabled = job?.running === true;
  const chosen = keyed.find(({ name }) => name === shown.name)?.key;
  const saved = keyed.filter(({ key }) => key.set);
  const line = (/** @type {(typeof keyed)[number]} */ { name, key }) =>
    row(
      note(t('keys.of', { name, use: monthsUse(key) })),
      button(t('keys.remove', { name }), () => removal.run('setEngineKey', { name }), { disabled, className: 'sxb-last' }),
    );
  const secret = { name: 'key', type: 'password', autoComplete: 'new-password', placeholder: t(chosen?.set ? 'keys.kept' : 'auth.none') };
  const cost = chosen?.perMonth === undefined ? t('keys.uncapped') : t('keys.capped', { perMonth: chosen.perMonth });
  return form(
    () => send('setEngineKey', { name: shown.name, key: shown.key.trim() }),
    note(t('keys.about')),
    ...saved.map(line),
    field(t('engines.name'), select(shown.name, type('name'), keyed.map(({ name }) => [name, name])), chosen?.paid ? t('sentences', { first: t('keys.paid'), second: cost }) : cost),
    field(t('keys.value'), input(shown.key, type('key'), secret), t('keys.help'), fault('key')),
    failure ?? problem(removal),
    warnings(warningsOf(state, ['key'])),
    buttons(disabled || shown.key.trim() === ''),
  );
}

/** @param {NonNullable<Health['key']>} key */
export function monthsUse({ used = 0, perMonth }) {
  if (perMonth === undefined) return t('keys.saved');
  return t(used >= perMonth ? 'keys.spent' : 'keys.used', { used, perMonth });
}
