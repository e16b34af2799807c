// The boxes for a failure and for a warning. advice.js chooses their words.

import { advise, warningText, WAYS } from './advice.js';
import { perform, useCardState } from './api.js';
import { fieldOf } from './fields.js';
import { reveal, useScrollToAnswer } from './focus.js';
import { button, details, h, row, t, translated } from './kit.js';

/**
 * @typedef {object} Setting Where a failure is shown.
 * @property {Problem} [error]
 * @property {() => unknown} [retry]
 * @property {() => unknown} [dismiss]
 * @property {string[]} [besides] The ways that have a button nearby already.
 * @property {boolean} [isUpdate]
 */

/** @param {Setting} setting */
export function problem({ error, ...setting }) {
  return error && h(ProblemBox, { error, ...setting });
}

/**
 * @param {Warning[]} list
 * @param {() => unknown} [dismiss]
 */
export function warnings(list, dismiss) {
  return list.length > 0 && h(WarningBox, { list, dismiss });
}

/** @param {{list: Warning[], dismiss?: () => unknown}} props */
function WarningBox({ list, dismiss }) {
  return h(
    'div',
    { ref: useScrollToAnswer(), className: 'sxb-warning sxb-stack', role: 'alert' },
    ...list.flatMap((warning) => [h('p', null, warningText(warning)), place(warning)]),
    details(list.map(({ message }) => message)),
    dismiss && row(button(t('dismiss'), dismiss)),
  );
}

/** @param {Setting & {error: Problem}} props */
function ProblemBox({ error, retry, dismiss, besides = [], isUpdate }) {
  const { state: lastState, error: stateError } = useCardState();
  const state = stateError ? undefined : lastState;
  const { title, cause, next, ways } = advise(error, state, isUpdate);
  const [advised] = ways;
  const buttonFor = (/** @type {string} */ way) => {
    const action = way === 'retry' ? retry : actionOf(way, error);
    const look = { primary: way === advised, disabled: state?.job?.running };
    return action ? [button(translated(`way.${way}`) ?? way, action, look)] : [];
  };
  const buttons = ways.filter((way) => !besides.includes(way)).flatMap(buttonFor);
  const settings = state?.options.editable ? state.status.settings : undefined;
  const file = { edit_settings: settings, edit_option: state?.options.path }[advised];
  return h(
    'div',
    { ref: useScrollToAnswer(), className: 'sxb-problem sxb-stack', role: 'alert' },
    h('strong', null, title),
    h('p', null, cause),
    h('p', null, next),
    place({ file, ...error }),
    advised === 'set_route' && h('pre', null, error.suggestion),
    details([`${error.code}: ${error.message}`, error.hint].filter(Boolean)),
    (buttons.length > 0 || dismiss) && row(...buttons, dismiss && button(t('dismiss'), dismiss)),
  );
}

/**
 * @param {string} way
 * @param {Problem} error
 */
function actionOf(way, error) {
  const { job, part, field = fieldOf(error) } = WAYS[way];
  if (job) return () => perform(job);
  return part && (() => reveal(part, field));
}

/** @param {Fields} fields */
function place({ file, line }) {
  return file && h('code', null, line ? t('place', { file, line }) : file);
}
