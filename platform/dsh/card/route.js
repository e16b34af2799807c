// Which provider the running DSH really sends web_search to.

import { useAnswer, useTask } from './api.js';
import { button, Confirm, h, note, problem, React, t } from './kit.js';

/** @type {Section} */
export function Route({ state }) {
  const { live, wanted } = state.route;
  const isRouted = live.search === wanted.search && (!wanted.fetch || live.fetch === wanted.fetch);
  return isRouted ? h('p', { className: 'sxb-note sxb-routed' }, t('route.ours', { id: wanted.search })) : h(Detour, { state });
}

/** @type {Section} */
function Detour({ state }) {
  const { live, wanted } = state.route;
  const task = useTask();
  const [isAsking, setAsking] = React.useState(false);
  const { result: saved, error } = useAnswer('route', task.done);
  const name = (/** @type {string | undefined} */ id) => id ?? t('route.unnamed');
  const isSaved = saved?.search === wanted.search && (!wanted.fetch || saved.fetch === wanted.fetch);
  const review = { search: wanted.search, oldSearch: name(live.search), fetch: name(wanted.fetch ?? live.fetch), oldFetch: name(live.fetch) };
  return h(
    'div',
    { className: 'sxb-warning sxb-stack' },
    h('p', null, live.search === wanted.search ? t('route.fetch', { id: name(live.fetch) }) : t('route.other', { id: name(live.search) })),
    isSaved ? note(t('route.pending')) : saved?.layer && note(t('route.layer', { layer: saved.layer.name })),
    problem(task.error ?? error),
    !isSaved && h('div', null, button(t('route.restore'), () => setAsking(true), { disabled: task.busy })),
    isAsking &&
      h(Confirm, {
        title: t('route.title'),
        text: t('route.text', review),
        action: t('route.restore'),
        onConfirm: () => task.run('restoreRoute', { confirmed: true }),
        onClose: () => setAsking(false),
      }),
  );
}
