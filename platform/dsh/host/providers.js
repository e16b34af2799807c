// What DSH's web service calls: the search provider and the fetch provider.

import { setImmediate } from 'node:timers/promises';
import { Failure } from './failure.js';
import { searchOfficially } from './fallback.js';
import { fetchPage } from './fetch.js';
import { FETCH_ID, liveRoute, takesSummaries } from './host-web.js';
import { PACKAGE } from './row.js';
import { toWebError } from './web-error.js';

const MAX_SUMMARIES = 5;
/** These say nothing about whether search works. */
const CODES_OF_ONE_QUERY = new Set(['cancelled', 'invalid_query', 'too_large']);

/** @param {Parts} parts */
export function registerProviders(parts) {
  const { ctx, row } = parts;
  const register = () => {
    attempt(parts, () =>
      ctx.web.registerSearchProvider({
        id: row.providerId,
        // For the provider picker of newer releases.
        description: { en: 'Private search through SearXNG, with no key and no fee.', zh: '通过 SearXNG 私密搜索，无需密钥，不产生费用。' },
        // A provider that is unavailable, or not `ready`, gives the model no reason. So failures are thrown from `search`.
        available: () => true,
        search: searcher(parts),
      }),
    );
    attempt(parts, () =>
      ctx.web.registerFetchProvider({
        id: FETCH_ID,
        description: { en: 'Set up under Settings > SearXNG. Refuses private addresses.', zh: '在“设置 > SearXNG”中配置，不读取内网地址。' },
        available: () => liveRoute(ctx).fetch === FETCH_ID,
        fetch: (request, signal) => fetchPage(parts, request, signal),
      }),
    );
  };
  // Of two plugins with one provider id the second throws, and another's throw would stop the boot.
  const loader = ctx.get('loader');
  const mayClash = [...(loader?.entries() ?? [])].some(
    ({ options }) => options.name !== PACKAGE && !options.disabled && /searxng|search-proxy/i.test(options.name),
  );
  if (loader && mayClash) loader.await().then(register, register);
  else register();
}

/**
 * One search through the binary, with no paid retry. A test passes over the cache.
 * @param {Parts} parts
 * @param {SearchRequest & {isTest?: boolean, summaries?: number}} request
 * @param {CallOptions} [call]
 * @returns {Promise<Found>}
 */
export async function searchSearxng(parts, { query, maxResults, isTest = false, summaries }, call) {
  const { rpc, credentials } = parts;
  const options = await rpc.options();
  const credential = await credentials.forRequest(options);
  const note = (/** @type {Failure | undefined} */ error) => (parts.lastSearch = { options, credential, isTest, at: Date.now(), error });
  try {
    const found = await rpc.call('search', { query, maxResults, fresh: isTest, summaries, credential }, call);
    note(undefined);
    return found;
  } catch (cause) {
    const failure = Failure.from(cause);
    if (!CODES_OF_ONE_QUERY.has(failure.code)) note(failure);
    const isPreparing = failure.code === 'not_prepared' && (await rpc.call('status', {})).state === 'preparing';
    throw isPreparing ? new Failure('preparing', 'SearXNG is being prepared', 'try again in a minute') : cause;
  }
}

/**
 * DSH sends the queries of one call as separate searches, all in one tick, and takes from their lists in turn
 * until it has `maxResults`. So the more there are, the fewer pages of each are worth a summary.
 * @param {Parts} parts
 * @returns {SearchProvider['search']}
 */
function searcher(parts) {
  /** @type {{size: number} | undefined} */
  let gathering;
  return async (request, signal) => {
    const batch = (gathering ??= { size: 0 });
    batch.size += 1;
    await setImmediate();
    gathering = undefined;
    const isWanted = parts.preferences.get().reader && takesSummaries(parts.ctx);
    const share = Math.ceil((request.maxResults ?? MAX_SUMMARIES) / batch.size);
    return search(parts, request, isWanted ? Math.min(share, MAX_SUMMARIES) : undefined, signal);
  };
}

/**
 * @param {Parts} parts
 * @param {SearchRequest} request
 * @param {number | undefined} summaries
 * @param {AbortSignal} [signal]
 * @returns {Promise<SearchResult>}
 */
async function search(parts, request, summaries, signal) {
  try {
    // The host cuts the list to its own limit, so the user's `maxResults` can only shorten it.
    const found = await searchSearxng(parts, { query: request.query, summaries }, { signal }).catch((cause) =>
      searchOfficially(parts, Failure.from(cause), request, signal),
    );
    const content = found.content ?? describe(found);
    return { sources: found.sources.map(forHost), truncated: found.truncated, ...(content && { content }) };
  } catch (cause) {
    throw toWebError(parts.ctx, 'SearXNG search', Failure.from(cause), signal);
  }
}

/**
 * @param {Source} source
 * @returns {Source}
 */
function forHost({ url, title, snippet, summary, publishedAt }) {
  return { url, ...(title && { title }), ...(snippet && { snippet }), ...(summary && { summary }), ...(publishedAt && { publishedAt }) };
}

/** @param {any} found */
function describe({ answers = [], notices = [], failedEngines = [] }) {
  const failed = failedEngines.map((/** @type {any} */ { name, reason }) => `${name} (${reason})`).join(', ');
  const texts = answers.map((/** @type {any} */ { title, text, url }) => [title, text, url].filter(Boolean).join(' - '));
  return [...texts, ...notices, ...(failed ? [`Some engines did not answer: ${failed}.`] : [])].join('\n');
}

/**
 * @param {Parts} parts
 * @param {() => unknown} register
 */
function attempt({ problems }, register) {
  try {
    register();
  } catch (cause) {
    const hint = 'disable the other SearXNG plugin, or give this one another `id` in its row';
    problems.push(new Failure('provider_taken', Failure.from(cause).message, hint));
  }
}
