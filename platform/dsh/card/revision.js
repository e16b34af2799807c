// What the server's panel says about its revision: its age, an update that was refused, and the way back.

import { perform } from './api.js';
import { AutoUpdate } from './downloads.js';
import { button, details, h, note, row, t } from './kit.js';

const SHORT_COMMIT = 9;

/** @param {{date: string, commit: string}} revision */
export function revisionName({ date, commit }) {
  return t('revision', { date, commit: commit.slice(0, SHORT_COMMIT) });
}

/**
 * Whether the revision's age is a reason to choose Update now.
 * @param {CardState} state
 */
export function isUpdateDue({ status, isNewest }) {
  return status.revision?.stale === true && !isNewest && !status.refusedUpdate;
}

/**
 * One message about updating: how the last try ended, and whether another is worth it.
 * @param {CardState} state
 * @param {boolean} isAgeTold A failure has named the age as its cause.
 */
export function updateNews(state, isAgeTold) {
  const { status, isNewest, job } = state;
  const days = status.revision?.ageDays ?? 0;
  if (status.refusedUpdate) return !status.refusedUpdate.isDismissed && refusal(status.refusedUpdate);
  if (isUpdateDue(state) && !isAgeTold) {
    return h('div', { className: 'sxb-warning sxb-stack' }, h('p', null, t('update.stale', { days })), h(AutoUpdate, { state }));
  }
  if (isNewest && status.revision?.stale) return note(t('update.newest', { days }));
  return job?.kind === 'update' && job.changed === false && note(t('update.current'));
}

/** @param {RefusedUpdate} refused */
function refusal(refused) {
  return h(
    'div',
    { className: 'sxb-warning sxb-stack', role: 'alert' },
    h('strong', null, t('update.refused')),
    h('p', null, t('update.refused.cause', { revision: revisionName(refused) })),
    details([refused.error.message]),
    row(button(t('dismiss'), () => perform('dismissRefusal', { commit: refused.commit }))),
  );
}
