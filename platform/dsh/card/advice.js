// What to say of a failure or a warning. It goes by the code, the remedy and the fields, and never by the English text.

import { fieldOf, isOptionElsewhere } from './fields.js';
import { canSearch, clock, t, translated } from './kit.js';

/** @typedef {(state: CardState) => boolean} Condition */

/** @type {Condition} */
const always = () => true;
/** @type {Condition} */
const isLocal = ({ options }) => !options.external;
/** @type {Condition} */
const isExternal = ({ options }) => options.external;
/** @type {Condition} */
const hasProxyFold = (state) => canSearch(state) && state.options.editable;

/**
 * The ways out. One that has a button runs a `job` or opens a `part`, and is offered only `when` that can work.
 * @type {Record<string, {when?: Condition, job?: string, part?: FoldName | 'logs', field?: string}>}
 */
export const WAYS = {
  prepare: { when: isLocal, job: 'prepare' },
  start: { when: isLocal, job: 'start' },
  restart: { when: isLocal, job: 'restart' },
  repair: { when: isLocal, job: 'repair' },
  update: { when: (state) => isLocal(state) && !state.isNewest, job: 'update' },
  rollback: { when: (state) => isLocal(state) && state.status.rollback !== undefined && !state.status.rollback.forward, job: 'rollback' },
  set_proxy: { when: hasProxyFold, part: 'proxy' },
  reach_repository: { when: hasProxyFold, part: 'proxy' },
  probe_engines: { when: canSearch, part: 'engines' },
  set_credential: { when: isExternal, part: 'auth', field: 'value' },
  change_option: { when: always, part: 'options' },
  change_endpoint: { when: isExternal, part: 'options', field: 'baseURL' },
  use_instance: { when: isLocal, part: 'options' },
  change_source: { when: isLocal, part: 'downloads' },
  set_process_proxy: { when: always, part: 'process' },
  mend_process_proxy: { when: always, part: 'process' },
  show_logs: { when: isLocal, part: 'logs' },
  edit_settings: {},
  edit_file: {},
  edit_option: {},
  check_details: {},
  change_variable: {},
  change_query: {},
  set_route: {},
  free_space: {},
  restart_dsh: {},
  remove_rival: {},
  start_dsh: {},
  sign_in: {},
  check_endpoint: {},
  wait: {},
  retry: {},
};

/** @type {Record<string, string[]>} The card's own ways out, which follow the binary's remedy. */
export const WAYS_BY_CODE = {
  download_failed: ['change_source', 'set_process_proxy'],
  digest_mismatch: ['change_source'],
  unsafe_archive: ['change_source'],
  no_python: ['change_source'],
  no_pip: ['change_source'],
  unsupported_platform: ['use_instance'],
  disk_full: ['free_space'],
  io: ['check_details'],
  permission_denied: ['check_details'],
  invalid_config: ['check_details'],
  invalid_manifest: ['check_details'],
  newer_format: ['restart_dsh'],
  dsh_failed: ['restart_dsh'],
  provider_taken: ['remove_rival'],
  proxy_down: ['mend_process_proxy'],
  start_failed: ['show_logs'],
  unknown_engine: ['change_option'],
  invalid_query: ['check_details'],
  engines_failed: ['probe_engines', 'set_proxy'],
  unreachable: ['change_endpoint', 'show_logs'],
  instance_error: ['change_endpoint', 'show_logs'],
  offline: ['start_dsh'],
  signed_out: ['sign_in'],
  endpoint_changed: ['check_endpoint'],
};
/** With these, the fault is in the file that the error names, or in its permissions. */
const FILE_CODES = new Set(['io', 'permission_denied', 'invalid_config', 'invalid_manifest', 'dsh_failed']);
/** An update has a source of its own, and leaves nothing to repair or to take back. */
const NOT_FOR_UPDATES = new Set(['change_source', 'repair', 'rollback']);
/** With these, and a known time, waiting is the cure. */
const PATIENT_REMEDIES = new Set([undefined, 'retry', 'probe_engines']);

/**
 * A failure's title, its cause, and its ways out with the best first.
 * @param {Problem} failure
 * @param {CardState | undefined} state
 * @param {boolean} [isUpdate]
 */
export function advise(failure, state, isUpdate = false) {
  const isWait = (failure.retryAt ?? 0) > Date.now() && PATIENT_REMEDIES.has(failure.remedy);
  const error = isWait ? { ...failure, remedy: 'wait' } : failure;
  const values = { ...valuesOf(error), days: state?.status.revision?.ageDays ?? 0 };
  const ofUpdate = isUpdate ? wording('update.cause', error, values) : undefined;
  const cause = sentences(ofUpdate ?? wording('cause', error, values) ?? t('cause.unknown'), guess(error));
  const isOpen = (/** @type {string} */ way) => {
    const { when } = WAYS[way];
    return !when || (state !== undefined && when(state));
  };
  const ways = waysOut(error).filter((way) => isOpen(way) && !(isUpdate && NOT_FOR_UPDATES.has(way)));
  const next = translated(`next.${ways[0]}`, values);
  if (isUpdate) return { title: t('update.failed'), cause: sentences(cause, t('update.kept')), next, ways };
  return { title: wording('error', error, values) ?? t('error.unknown'), cause, next, ways };
}

/**
 * What to say at the field that an error is about.
 * @param {Problem} error
 */
export function fieldAdvice(error) {
  const values = valuesOf(error);
  if (error.min !== undefined) return t('field.range', values);
  if (error.remedy === 'set_credential' && error.option === 'baseURL') return t('field.login');
  const text = translated(`field.${error.code}`, values) ?? translated(`field.${fieldOf(error)}`, values);
  return sentences(text ?? t('cause.usage'), guess(error));
}

/**
 * A failure that did not stop the work comes as a warning with its own code.
 * @param {Warning} warning
 */
export function warningText(warning) {
  const values = valuesOf(warning);
  const own = wording('warning', warning, values);
  if (own) return sentences(own, guess(warning));
  const title = wording('error', warning, values);
  return title ? t('warning.of', { title, cause: wording('cause', warning, values) ?? '' }) : t('warning.unknown');
}

/** @param {Problem} error */
function waysOut(error) {
  const { code, remedy = 'retry', option, file, variable } = error;
  if (option === 'repository' && code !== 'invalid_config') return ['reach_repository', 'retry'];
  if (option === 'query') return ['change_query'];
  if (option === 'searchProvider') return ['set_route'];
  if (variable) return ['change_variable'];
  if (file && FILE_CODES.has(code)) return ['edit_file', 'retry'];
  if (isOptionElsewhere(error) && option) return ['edit_option', 'retry'];
  const first = remedy !== 'retry' && remedy in WAYS && !isOptionElsewhere(error) ? [remedy] : [];
  return [...new Set([...first, ...(WAYS_BY_CODE[code] ?? []), 'retry'])];
}

/**
 * The most exact text: the one for the error's option, else for its remedy, else for its code alone.
 * @param {'error' | 'cause' | 'update.cause' | 'warning'} kind
 * @param {Warning} error
 * @param {Values} values
 */
function wording(kind, { code, option, remedy }, values) {
  const keys = [`${kind}.${code}.${option}`, `${kind}.${code}.${remedy}`, `${kind}.${code}`];
  return keys.map((key) => translated(key, values)).find(Boolean);
}

/** @param {Warning} error */
function guess({ option, suggestion }) {
  const isForFile = option === 'searchProvider';
  return suggestion && !isForFile ? t('guess', { suggestion }) : undefined;
}

/**
 * @param {Warning} error
 * @returns {Values}
 */
function valuesOf({ option = '', given = '', variable = '', min = 0, max = 0, retryAt = 0 }) {
  return { option, given, variable, min, max, time: clock(retryAt) };
}

/**
 * @param {string} first
 * @param {string | undefined} second
 */
function sentences(first, second) {
  return second ? t('sentences', { first, second }) : first;
}
