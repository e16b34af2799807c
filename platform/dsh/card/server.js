// The server's state and what can be done about it.

import { useAnswer, useTask } from './api.js';
import { button, Confirm, h, megabytes, note, problem, React, row, t, translated, ui } from './kit.js';

const JOBS = ['prepare', 'repair', 'update', 'start', 'stop', 'clean'];
/** @type {Record<string, string>} */
const DOTS = { ready: 'done', sleeping: 'done', failed: 'error', preparing: 'ongoing', starting: 'ongoing' };

/** @type {Section} */
export function Server({ state }) {
  const { options } = state;
  if (!options.external) return h(LocalServer, { state });
  return h(
    'div',
    { className: 'sxb-panel sxb-stack' },
    headline(undefined, t('mode.external'), options.baseURL.join(', ')),
    note(t(options.baseURL.length > 0 ? 'external.about' : 'external.missing')),
  );
}

/** @type {Section} */
function LocalServer({ state }) {
  const { status } = state;
  const task = useTask();
  const [isAsking, setAsking] = React.useState(false);
  const [showsLogs, setShowsLogs] = React.useState(false);
  const job = JOBS.includes(state.job?.kind ?? '') ? state.job : undefined;
  const disabled = task.busy || state.job?.running === true || status.state === 'preparing';
  const action = (/** @type {'prepare' | 'start' | 'stop' | 'repair' | 'update'} */ name, primary = false) =>
    button(t(name), () => task.run(name), { primary, disabled });
  const isAbsent = status.state === 'absent' || status.state === 'preparing';
  const isUp = ['ready', 'sleeping', 'starting'].includes(status.state);
  const wasStart = job?.kind === 'prepare' || job?.kind === 'start';
  // A failure to start is over once the server is up, whoever started it.
  const error = job?.running || (wasStart && isUp) ? undefined : (job?.error ?? task.error ?? status.error);
  const retry = error && job?.error && job.kind !== 'clean' && button(t('retry'), () => task.run(job.kind), { primary: true, disabled });

  return h(
    'div',
    { className: 'sxb-panel sxb-stack' },
    job?.running
      ? headline('ongoing', translated(`job.${job.kind}`))
      : headline(DOTS[status.state] ?? 'warning', translated(`state.${status.state}`) ?? status.state, isUp ? status.url : undefined),
    job?.running ? progress(job) : isAbsent ? h(FirstUse) : about(status),
    ...(job?.notices ?? []).map(note),
    job?.kind === 'update' && task.done && note(t(task.result.changed ? 'update.changed' : 'update.current')),
    problem(error),
    row(
      retry,
      !(retry && wasStart) && (isAbsent ? action('prepare', true) : isUp ? action('stop') : action('start', !retry)),
      !isAbsent && action('repair'),
      !isAbsent && action('update'),
      (!isAbsent || error) && button(t(showsLogs ? 'logs.hide' : 'logs'), () => setShowsLogs(!showsLogs)),
      (!isAbsent || error) && button(t('clean'), () => setAsking(true), { disabled, className: 'sxb-danger sxb-last' }),
    ),
    showsLogs && h(Logs, { state }),
    isAsking &&
      h(Confirm, {
        title: t('clean.title'),
        text: t('clean.text'),
        action: t('clean'),
        onConfirm: () => task.run('clean', { confirmed: true }),
        onClose: () => setAsking(false),
      }),
  );
}

function FirstUse() {
  const { result, error } = useAnswer('plan');
  const size = result && (result.downloadBytes > 0 ? t('first.size', { size: megabytes(result.downloadBytes) }) : t('first.kept'));
  return h('div', null, h('p', null, t('first.about')), size && note(size), problem(error));
}

/** @type {Section} */
function Logs({ state }) {
  // Each poll brings a new state, and so new lines.
  const { result, error } = useAnswer('logs', state);
  const text = result && (result.lines.join('\n') || t('logs.empty'));
  return problem(error) ?? h('div', { className: 'sxb-logs', role: 'log', tabIndex: 0 }, h('pre', null, text));
}

/**
 * @param {string | undefined} dot
 * @param {string | undefined} title
 * @param {string} [address]
 */
function headline(dot, title, address) {
  return row(dot && h(ui.StateDot, { state: dot }), h('strong', { role: 'status' }, title), address && h('code', { className: 'sxb-last' }, address));
}

/** @param {CardState['status']} status */
function about({ state, revision }) {
  const version = revision && t('revision', { date: revision.date, commit: revision.commit.slice(0, 9) });
  return note([version, translated(`about.${state}`)].filter(Boolean).join(' · '));
}

/** @param {Progress} job */
function progress({ step, message, done, total }) {
  const isDownloading = done !== undefined && total !== undefined && done < total;
  const text = isDownloading
    ? t('downloading', { done: megabytes(done), total: megabytes(total) })
    : (translated(`step.${step}`) ?? message ?? '');
  return h('div', null, h('progress', isDownloading ? { value: done, max: total } : null), note(text));
}
