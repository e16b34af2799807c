// Whether search works, judged from the present state alone.

/**
 * The headline: a dot, and the key of its text.
 * @param {CardState} state
 * @returns {{dot: string, title: string}}
 */
export function verdict({ status, options, lastSearch, route }) {
  const working = (/** @type {string} */ title) =>
    route.live.search === route.wanted.search ? { dot: 'done', title } : { dot: 'warning', title: 'state.unused' };
  if (options.external) {
    if (!lastSearch) return { dot: 'warning', title: 'external.untried' };
    return lastSearch.error ? { dot: 'error', title: 'external.failed' } : working('external.works');
  }
  const title = `state.${status.state}`;
  if (status.state === 'failed') return { dot: 'error', title };
  if (status.state === 'preparing' || status.state === 'starting') return { dot: 'ongoing', title };
  if (status.state !== 'ready' && status.state !== 'sleeping') return { dot: 'warning', title };
  if (areEnginesFailing(status)) return { dot: 'error', title: 'state.failing' };
  if (status.engineProblem) return { dot: 'warning', title: 'state.weak' };
  return working(status.state === 'ready' && hasWorkingEngine(status) ? 'state.works' : title);
}

/** @param {CardState['status']} status */
export function hasWorkingEngine({ engines }) {
  return engines.some(({ health }) => health === 'good');
}

/**
 * None works, and none that is untried gives hope.
 * @param {CardState['status']} status
 */
export function areEnginesFailing(status) {
  const { engines, engineProblem } = status;
  const haveAllFailed = engines.length > 0 && engines.every(({ health }) => health !== 'untried');
  return !hasWorkingEngine(status) && (haveAllFailed || engineProblem !== undefined);
}

/**
 * What to say of the engines, if they are in trouble.
 * @param {CardState['status']} status
 * @returns {Problem | undefined}
 */
export function engineFault(status) {
  if (!areEnginesFailing(status)) return status.engineProblem;
  const ends = status.engines.flatMap(({ restsUntil }) => (restsUntil ? Date.parse(restsUntil) : []));
  const retryAt = ends.length > 0 ? Math.min(...ends) : undefined;
  const message = status.engines.map(({ name, reason }) => `${name} (${reason})`).join(', ');
  return { code: 'engines_failed', message, hint: '', remedy: 'probe_engines', retryAt, ...status.engineProblem };
}
