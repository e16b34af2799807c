// All that the card can ask for. Commands are fixed here, and only the listed options can be set,
// so a request can name no path and no program.

import { fileURLToPath } from 'node:url';
import { demand, Failure } from './failure.js';
import { FETCH_ID, hostProviders, liveRoute } from './host-web.js';
import { Job } from './job.js';
import { searchSearxng } from './providers.js';

const CARD_OPTIONS = ['baseURL', 'mode', 'port', 'language', 'engines'];
const LOG_LINES = 200;
const TEST_RESULTS = 5;

/**
 * @param {Parts} parts
 * @returns {Record<string, (input: any) => unknown>}
 */
export function createActions(parts) {
  const { ctx, binary, rpc, credentials, preferences, processProxy } = parts;
  const job = new Job();
  /** @type {Set<string>} What the binary said about the row's config. */
  const warnings = new Set();
  rpc.onEvent = (event) => (event.event === 'warning' && event.id === undefined ? warnings.add(event.message) : job.note(event));
  const command = (/** @type {string[]} */ ...args) => binary.run(args, job.note, processProxy.environment());
  const start = () => rpc.call('start', { explicit: true });
  const engines = async (/** @type {object} */ params) =>
    rpc.call('engines', { ...params, credential: await credentials.forRequest() });
  const route = (/** @type {object} */ params) => rpc.call('dsh', { folder: fileURLToPath(ctx.baseUrl), ...params });

  return {
    state: () => describe(parts, job, warnings),
    plan: async () => ({ downloadBytes: (await binary.run(['--prepare-only', '--print'])).downloadBytes }),
    prepare: () => job.run('prepare', () => command('--prepare-only').then(start)),
    repair: () => job.run('repair', () => command('--prepare-only', '--repair').then(start)),
    update: () => job.run('update', () => command('update')),
    start: () => job.run('start', start),
    stop: () => job.run('stop', () => rpc.call('stop', { hold: true })),
    clean: ({ confirmed }) => {
      demand(confirmed === true, 'cleaning needs a confirmation');
      return job.run('clean', () => command('--prepare-only', '--clean'));
    },
    logs: () => rpc.call('logs', { lines: LOG_LINES }),
    search: ({ query }) => searchSearxng(parts, { query, maxResults: TEST_RESULTS, fresh: true }),
    save: ({ options }) => job.run('save', () => saveOptions(parts, options)),

    engines: () => engines({ action: 'list' }),
    probe: ({ all }) => job.run('probe', () => engines({ action: 'probe', all: all === true })),
    apply: ({ names }) => job.run('apply', () => engines({ action: 'apply', names })),
    proxy: () => rpc.call('proxy', { action: 'show' }),
    setProxy: ({ url }) => job.run('proxy', () => rpc.call('proxy', url ? { action: 'set', url } : { action: 'unset' })),

    saveCredential: ({ enabled, header, value = '' }) => credentials.save(enabled === true, header, value),
    removeCredential: () => credentials.remove(),
    allowSearchFallback: ({ allowed }) => preferences.save({ searchFallback: allowed === true }),
    allowFetchFallback: ({ allowed }) => preferences.save({ fetchFallback: allowed === true }),
    enableProcessProxy: ({ url, acknowledged }) => processProxy.enable(String(url).trim(), acknowledged === true),
    disableProcessProxy: () => processProxy.disable(),
    forgetProcessProxy: () => processProxy.forget(),

    route: () => route({}),
    restoreRoute: ({ confirmed }) => {
      demand(confirmed === true, 'restoring the routes needs a confirmation');
      return route({ restore: true, fetchProvider: wantedRoute(parts).fetch });
    },
  };
}

/**
 * @param {Parts} parts
 * @param {Job} job
 * @param {Set<string>} warnings
 * @returns {Promise<CardState>}
 */
async function describe(parts, job, warnings) {
  const { ctx, rpc, credentials, preferences, processProxy, conflicts } = parts;
  // Taken first: the state that follows a finished job must never be older than its end.
  const progress = job.progress && { ...job.progress };
  const [status, options, credential] = await Promise.all([rpc.call('status', {}), rpc.options(), credentials.describe()]);
  const { problem, searchFallback, fetchFallback } = preferences.get();
  const { paidSearch, paidFetch, localFetch } = hostProviders(ctx);
  return {
    status: { state: status.state, url: status.url, revision: status.revision, error: status.error },
    options,
    job: progress,
    problems: problem ? [...conflicts, problem] : conflicts,
    route: { live: liveRoute(ctx), wanted: wantedRoute(parts) },
    warnings: [...warnings],
    credential,
    fallback: {
      search: { allowed: searchFallback, offered: Boolean(paidSearch) },
      fetch: { allowed: fetchFallback, offered: Boolean(paidFetch && localFetch) },
    },
    processProxy: processProxy.describe(),
  };
}

/**
 * The fetch route is the user's own until the paid fetch is allowed.
 * @param {Parts} parts
 */
function wantedRoute({ ctx, row, preferences }) {
  const wrapsFetch = preferences.get().fetchFallback && hostProviders(ctx).paidFetch;
  return { search: row.providerId, fetch: wrapsFetch ? FETCH_ID : undefined };
}

/**
 * @param {Parts} parts
 * @param {Record<string, unknown>} changes An empty text forgets the option.
 */
async function saveOptions({ rpc }, changes) {
  const keys = Object.keys(changes);
  const foreign = keys.find((key) => !CARD_OPTIONS.includes(key));
  if (foreign) throw new Failure('usage', `the card cannot set ${foreign}`, 'use `searxng-bootstrap config set`');
  await rpc.call('config', { action: 'set', values: changes });
}
