// The server's state and what can be done about it.

import { advise } from './advice.js';
import { perform, useAnswer } from './api.js';
import { Confirm, useReveal } from './focus.js';
import { healthLines } from './health.js';
import { button, canSearch, clock, h, megabytes, note, React, row, t, translated, ui, warningsOf } from './kit.js';
import { problem, warnings } from './problem.js';
import { proxyNote } from './proxy.js';
import { isUpdateDue, revisionName, updateNews } from './revision.js';
import { engineFault, hasWorkingEngine, verdict } from './verdict.js';

const JOBS = ['prepare', 'repair', 'update', 'rollback', 'start', 'stop', 'restart', 'clean'];
/** A check's warnings, which the status or the job's failure repeats. */
const TOLD_AS_FAILURE = new Set(['engines_failed', 'no_engine_answered']);

/** @typedef {import('./problem.js').Setting & {error: Problem}} Fault */

/** @type {Section} */
export function Server({ state }) {
  const { options, status, lastSearch } = state;
  if (!options.external) return h(LocalServer, { state });
  return panel(
    headline(verdict(state), options.baseURL.join(', ')),
    h(
      'div',
      null,
      note(t(options.baseURL.length > 0 ? 'external.about' : 'external.missing')),
      options.baseURL.length > 0 && note(lastSearch ? t('external.last', { time: clock(lastSearch.at) }) : t('external.try')),
      healthLines(status.engines),
    ),
    // A test's failure stands under its own field.
    !lastSearch?.isTest && problem({ error: lastSearch?.error }),
  );
}

/** @type {Section} */
function LocalServer({ state }) {
  const { status } = state;
  const [isAsking, setAsking] = React.useState(false);
  const [showsLogs, setShowsLogs] = React.useState(false);
  useReveal('logs', () => setShowsLogs(true));
  const job = JOBS.includes(state.job?.kind ?? '') ? state.job : undefined;
  const logs = showsLogs && h(Logs, { state });
  const logsLabel = t(showsLogs ? 'logs.hide' : 'logs');
  const toggleLogs = () => setShowsLogs(!showsLogs);
  if (job?.running) {
    const cancel = job.cancellable && button(t('cancel'), () => perform('cancel'));
    const buttons = h('div', { key: 'running', className: 'sxb-row' }, cancel, button(logsLabel, toggleLogs));
    return panel(headline({ dot: 'ongoing', title: `job.${job.kind}` }), progress(job), buttons, logs);
  }

  const isPrepared = canSearch(state);
  const faults = failures(state, job);
  const offered = actions(state);
  const advised = advisedWay(state, faults, job);
  const disabled = state.job?.running === true || status.state === 'preparing';
  const besides = [...offered, 'show_logs', ...(job && offered.includes(job.kind) ? ['retry'] : [])];
  const hasLeftovers = isPrepared || status.interrupted || job?.error || job?.cancelled;
  const isAgeTold = faults.some(({ error, isUpdate }) => error.remedy === 'update' && !isUpdate);
  // What a failed update said of its revision is about one that is not in use.
  const told = job?.kind === 'update' && !job.changed ? [] : warningsOf(state, JOBS);
  const label = (/** @type {string} */ name) => translated(name === 'rollback' && status.rollback?.forward ? 'rollback.undo' : name) ?? name;
  return panel(
    headline(verdict(state), isUp(state) ? status.url : undefined),
    isPrepared ? h('div', null, about(status), isUp(state) && healthLines(status.engines), outcome(status, job)) : h(FirstUse, { state }),
    !isPrepared && status.proxy.url && proxyNote(state),
    h(
      'div',
      { key: 'idle', className: 'sxb-stack' },
      warnings(told.filter(({ code }) => !TOLD_AS_FAILURE.has(code))),
      isPrepared && updateNews(state, isAgeTold),
      ...faults.map((fault) => problem({ ...fault, besides })),
    ),
    row(
      ...offered.map((name) => button(label(name), () => perform(name), { primary: name === advised, disabled })),
      (hasLeftovers || showsLogs) && button(logsLabel, toggleLogs, { primary: advised === 'show_logs' }),
      hasLeftovers && button(t('clean'), () => setAsking(true), { disabled, className: 'sxb-danger sxb-last' }),
    ),
    logs,
    isAsking &&
      h(Confirm, {
        title: t('clean.title'),
        text: t('clean.text'),
        action: t('clean'),
        onConfirm: () => perform('clean', { confirmed: true }),
        onClose: () => setAsking(false),
      }),
  );
}

/** @param {CardState} state */
function isUp({ status }) {
  return ['ready', 'sleeping', 'starting'].includes(status.state);
}

/**
 * The jobs that have a button in the panel's own row.
 * @param {CardState} state
 */
function actions(state) {
  if (!canSearch(state)) return ['prepare'];
  return [isUp(state) ? 'stop' : 'start', 'repair', 'update', ...(state.status.rollback ? ['rollback'] : [])];
}

/**
 * The button to highlight, which is the one that the first failure's box names.
 * @param {CardState} state
 * @param {Fault[]} faults
 * @param {Progress | undefined} job
 */
function advisedWay(state, [first], job) {
  if (first) {
    const [way] = advise(first.error, state, first.isUpdate).ways;
    return way === 'retry' && job ? job.kind : way;
  }
  if (!canSearch(state)) return 'prepare';
  if (!isUp(state)) return 'start';
  return isUpdateDue(state) ? 'update' : undefined;
}

/**
 * Why the server is down or finds little, and why the last action failed if that is another matter.
 * @param {CardState} state
 * @param {Progress | undefined} job
 * @returns {Fault[]}
 */
function failures(state, job) {
  const { error, updateError, refusedUpdate } = state.status;
  const isUpdate = job?.kind === 'update';
  const ofEngines = isUp(state) ? engineFault(state.status) : undefined;
  const isToldBetter = job?.refused || (ofEngines && job?.error?.code === ofEngines.code);
  const ofJob = isToldBetter ? undefined : job?.error;
  const isRefusal = updateError?.code === refusedUpdate?.error.code;
  const ofAutomatic = state.options.autoUpdate && !isUpdate && !isRefusal ? updateError : undefined;
  const retry = job && job.kind !== 'clean' ? () => perform(job.kind) : undefined;

  /** @type {import('./problem.js').Setting[]} */
  const all = [
    { error: isUpdate || !ofJob ? error : undefined },
    { error: ofJob, isUpdate, retry, dismiss: () => perform('dismissOutcome') },
    { error: ofEngines },
    { error: ofAutomatic, isUpdate: true },
  ];
  return /** @type {Fault[]} */ (all.filter((one) => one.error));
}

/**
 * @param {CardState['status']} status
 * @param {Progress | undefined} job
 */
function outcome(status, job) {
  if (!job || job.error) return undefined;
  if (job.cancelled) return note(t('job.cancelled'));
  if (job.kind === 'rollback') return note(t(status.rollback?.forward ? 'rollback.done' : 'rollback.undone'));
  if (job.kind === 'update') return job.changed && note(t('update.changed'));
  return job.checked && hasWorkingEngine(status) && note(t('job.checked'));
}

/** @type {Section} */
function FirstUse({ state }) {
  return state.status.state === 'preparing' ? note(t('first.elsewhere')) : h(Offer, { state });
}

/** @type {Section} */
function Offer({ state: { version, status, job } }) {
  const plan = useAnswer('plan', version);
  const bytes = plan.result?.downloadBytes;
  const size = plan.result && (bytes > 0 ? t('first.size', { size: megabytes(bytes) }) : t('first.kept'));
  const last = job?.error || job?.cancelled ? outcome(status, job) : status.interrupted && h('p', { className: 'sxb-warning' }, t('first.interrupted'));
  return h('div', { className: 'sxb-stack' }, h('p', null, t('first.about')), size && note(size), last, !job?.error && problem(plan));
}

/** @type {Section} */
function Logs({ state }) {
  // Each poll brings a new state, and so new lines.
  const answer = useAnswer('logs', state);
  /** @type {{lines?: string[], setup?: string[], faults?: {at: number, text: string}[]}} */
  const { lines = [], setup = [], faults = [] } = answer.result ?? {};
  const seen = faults.length > 0 ? [t('logs.faults'), ...faults.map(({ at, text }) => `${clock(at)} ${text}`)] : [];
  const attempt = setup.length > 0 ? [t('logs.setup'), ...setup] : [];
  const text = answer.result && ([lines, attempt, seen].map((part) => part.join('\n')).filter(Boolean).join('\n\n') || t('logs.empty'));
  return problem(answer) ?? h('div', { className: 'sxb-logs', role: 'log', 'aria-label': t('logs'), tabIndex: 0 }, h('pre', null, text));
}

/** @param {import('react').ReactNode[]} children */
function panel(...children) {
  return h('div', { className: 'sxb-panel sxb-stack', tabIndex: -1 }, ...children);
}

/**
 * @param {{dot: string, title: string}} verdict
 * @param {string} [address]
 */
function headline({ dot, title }, address) {
  return row(h(ui.StateDot, { state: dot }), h('strong', { role: 'status' }, translated(title) ?? title), address && h('code', { className: 'sxb-last' }, address));
}

/** @param {CardState['status']} status */
function about({ state, held, revision, rollback }) {
  const situation = state === 'stopped' && held ? t('about.held') : translated(`about.${state}`);
  const current = [revision && revisionName(revision), situation].filter(Boolean).join(' · ');
  return h('div', null, note(current), rollback && note(t(rollback.forward ? 'rollback.undo.to' : 'rollback.to', { revision: revisionName(rollback) })));
}

/** @param {Progress} job */
function progress({ kind, step, done, total }) {
  const isDownloading = done !== undefined && total !== undefined && done < total;
  const stepText = translated(`step.${kind}.${step}`) ?? translated(`step.${step}`) ?? t('step.other');
  const text = isDownloading ? t('downloading', { done: megabytes(done), total: megabytes(total) }) : stepText;
  const amount = isDownloading ? { value: done, max: total } : {};
  return h('div', null, h('progress', { 'aria-label': stepText, ...amount }), note(text));
}
