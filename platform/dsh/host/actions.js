// All that the card can ask for. Commands are fixed here, and only the listed options can be set,
// so a request can name no path and no program.

import { fileURLToPath } from 'node:url';
import { SEARCH_FIELDS } from '../card/fields.js';
import { demand, Failure } from './failure.js';
import { searchSearxng } from './providers.js';
import { State, wantedRoute } from './state.js';

const CARD_OPTIONS = [...SEARCH_FIELDS, 'source', 'autoUpdate', 'browser', 'allowHosts'];
const CARD_SOURCES = /^(|upstream|index|https?:\/\/.+)$/;
const CARD_BROWSERS = [undefined, 'auto', 'off'];
const LOG_LINES = 200;
const TEST_RESULTS = 5;
const CHECK_QUERY = 'open source software';

/**
 * @param {Parts} parts
 * @returns {Record<string, (input: any) => unknown>}
 */
export function createActions(parts) {
  const { ctx, binary, rpc, credentials, preferences, processProxy } = parts;
  const state = new State(parts);
  const command = (/** @type {CallOptions} */ job, /** @type {string[]} */ ...args) =>
    binary.run(args, job, processProxy.environment());
  const start = (/** @type {CallOptions} */ job) => {
    job.onEvent?.({ event: 'step', step: 'start', message: 'Start SearXNG' });
    return rpc.call('start', { explicit: true }, job);
  };
  const prepare = async (/** @type {CallOptions} */ job, /** @type {string[]} */ ...args) => {
    await command(job, '--prepare-only', ...args);
    return { ...(await start(job)), checked: await check(parts, job) };
  };
  const update = async (/** @type {CallOptions} */ job) => {
    if (preferences.get().dismissedRefusal) preferences.save({ dismissedRefusal: undefined });
    const switched = await command(job, 'update');
    state.noteNewest(switched.commit);
    return switched;
  };
  const engines = async (/** @type {object} */ params, /** @type {CallOptions} */ job = {}) =>
    rpc.call('engines', { ...params, credential: await credentials.forRequest(await rpc.options()) }, job);
  const route = (/** @type {object} */ params) =>
    rpc.call('dsh', { folder: fileURLToPath(ctx.baseUrl), fetchProvider: wantedRoute(parts).fetch, ...params });
  /** These work only on the plugin's fetch route. A confirmation sets it, and it goes back when neither is on. */
  const fetchSwitch = (/** @type {'reader' | 'fetchFallback'} */ name) => (/** @type {any} */ { allowed, confirmed }) => {
    preferences.save({ [name]: allowed === true });
    if (confirmed === true) return route({ restore: true });
    return wantedRoute(parts).fetch ? undefined : route({ releaseFetch: true });
  };

  return {
    state: () => state.describe(),
    cancel: () => state.cancel(),
    dismissOutcome: () => state.dismissOutcome(),
    dismissRefusal: ({ commit }) => preferences.save({ dismissedRefusal: String(commit) }),
    dismissWarnings: () => state.dismissWarnings(),

    plan: async () => ({ downloadBytes: (await binary.run(['--prepare-only', '--print'])).downloadBytes }),
    prepare: () => state.run('prepare', prepare),
    repair: () => state.run('repair', (job) => prepare(job, '--repair')),
    update: () => state.run('update', update),
    rollback: () => state.run('rollback', (job) => command(job, 'rollback')),
    start: () => state.run('start', start),
    stop: () => state.run('stop', (job) => rpc.call('stop', { hold: true }, job)),
    restart: () => state.run('restart', (job) => rpc.call('stop', {}, job).then(() => start(job))),
    clean: ({ confirmed }) => {
      demand(confirmed === true, 'cleaning needs a confirmation');
      return state.run('clean', (job) => command(job, '--prepare-only', '--clean'));
    },
    logs: async () => ({ ...(await rpc.call('logs', { lines: LOG_LINES })), setup: state.setupLog, faults: state.faultLog }),
    search: ({ query }) => searchSearxng(parts, { query, maxResults: TEST_RESULTS, isTest: true }),
    save: ({ options }) => state.run('save', (job) => saveOptions(parts, options, job)),

    engines: () => engines({ action: 'list' }),
    probe: ({ all }) => state.run('probe', (job) => engines({ action: 'probe', all: all === true }, job)),
    apply: ({ names }) => state.run('apply', (job) => engines({ action: 'apply', names }, job)),
    setEngineKey: ({ name, key }) => state.run('key', (job) => rpc.call('engines.key', key ? { name, key } : { name, unset: true }, job)),
    proxy: () => rpc.call('proxy', { action: 'show' }),
    setProxy: ({ url }) => state.run('proxy', (job) => rpc.call('proxy', url ? { action: 'set', url } : { action: 'unset' }, job)),

    saveCredential: ({ enabled, header, value = '', url }) => credentials.save({ enabled: enabled === true, header, value, shownUrl: url }),
    removeCredential: () => credentials.remove(),
    allowSearchFallback: ({ allowed }) => preferences.save({ searchFallback: allowed === true }),
    allowFetchFallback: fetchSwitch('fetchFallback'),
    allowReader: fetchSwitch('reader'),
    enableProcessProxy: ({ url, acknowledged }) => changeProcessProxy(parts, () => processProxy.enable(String(url).trim(), acknowledged === true)),
    disableProcessProxy: () => changeProcessProxy(parts, () => processProxy.disable()),
    forgetProcessProxy: () => changeProcessProxy(parts, () => processProxy.forget()),

    route: () => route({}),
    restoreRoute: ({ confirmed }) => {
      demand(confirmed === true, 'restoring the routes needs a confirmation');
      return route({ restore: true });
    },
  };
}

/**
 * A server that has started may still reach no engine.
 * @param {Parts} parts
 * @param {CallOptions} job
 */
async function check(parts, job) {
  job.onEvent?.({ event: 'step', step: 'check', message: 'Check that a search finds pages' });
  await parts.rpc.call('check', {}, job);
  const { sources } = await searchSearxng(parts, { query: CHECK_QUERY, isTest: true }, job);
  if (sources.length > 0) return true;
  const message = `no engine found a page for "${CHECK_QUERY}"`;
  throw new Failure('engines_failed', message, 'probe the engines', { remedy: 'probe_engines' });
}

/**
 * @param {Parts} parts
 * @param {Record<string, unknown>} values An empty text forgets the option.
 * @param {CallOptions} job
 */
async function saveOptions({ credentials }, values, job) {
  const foreign = Object.keys(values).find((key) => !CARD_OPTIONS.includes(key));
  demand(!foreign, `the card cannot set ${foreign}`, { hint: 'use `searxng-bootstrap config set`' });
  demand(CARD_BROWSERS.includes(/** @type {string} */ (values.browser)), 'the card cannot name a browser');
  demand(CARD_SOURCES.test(String(values.source ?? '')), 'a mirror is an address that starts with https:// or http://', { option: 'source' });
  await credentials.saveOptions(values, job);
}

/**
 * The server keeps a proxy that a client brought along, so one that is turned off is taken back.
 * @param {Parts} parts
 * @param {() => Promise<unknown>} change
 */
async function changeProcessProxy({ rpc, processProxy }, change) {
  const before = processProxy.environment()?.HTTPS_PROXY;
  await change();
  rpc.renew();
  const { proxy } = await rpc.call('status', {});
  if (proxy.remembered && URL.parse(proxy.url)?.origin === before) await rpc.call('proxy', { action: 'unset' });
  // The new child takes the lease. The card shows why a server does not start.
  await rpc.call('start', {}).catch(() => {});
}
