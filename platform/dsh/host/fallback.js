// The two paid retries. Each needs its own permission, runs once, and says what it cost.

import { Failure } from './failure.js';
import { hostProviders } from './host-web.js';

/** A cancellation, a refusal for safety, or a request that was itself wrong. */
const FINAL_SEARCH_CODES = new Set(['cancelled', 'redirect_refused', 'too_large', 'invalid_query', 'usage']);
/** Listed the other way round, because the host may add refusals that are not known here. */
const RETRIED_FETCH_CODES = new Set(['WEB_PROVIDER_ERROR', 'WEB_FETCH_TIMEOUT']);
const RETRIED_STATUSES = new Set([403, 429, 500, 502, 503, 504]);

const SEARCH_FEE = "These results come from DeepSeek's official search, which may charge a fee. 已改用 DeepSeek 官方搜索，可能产生费用。";
const FETCH_FEE = "This page comes from DeepSeek's official fetch, which may charge a fee. 已改用 DeepSeek 官方抓取，可能产生费用。";

/**
 * Answers a failed search officially, or throws its failure again.
 * @param {Parts} parts
 * @param {Failure} failure
 * @param {SearchRequest} request
 * @param {AbortSignal} [signal]
 * @returns {Promise<SearchResult>}
 */
export async function searchOfficially({ ctx, preferences }, failure, request, signal) {
  const { paidSearch } = hostProviders(ctx);
  const allowed = preferences.get().searchFallback === true && !signal?.aborted && !FINAL_SEARCH_CODES.has(failure.code);
  if (!allowed || !paidSearch) throw failure;
  try {
    const found = await paidSearch.search(request, signal);
    const notice = `SearXNG failed (${failure.code}). ${SEARCH_FEE}`;
    return { ...found, content: found.content ? `${notice}\n\n${found.content}` : notice };
  } catch (cause) {
    const message = `${failure.message}; the paid official search failed too: ${Failure.from(cause).message}`;
    throw new Failure(failure.code, message, failure.hint);
  }
}

/**
 * @param {Parts} parts
 * @param {{url: string}} request
 * @param {AbortSignal} [signal]
 * @returns {Promise<FetchResult>}
 */
export async function fetchWithFallback({ ctx, preferences }, request, signal) {
  const { localFetch, paidFetch } = hostProviders(ctx);
  if (!localFetch) throw new Error('this DSH has no `http` fetch provider; set web.fetchProvider to one that it has');
  const [local] = await Promise.allSettled([localFetch.fetch(request, signal)]);
  const eligible =
    local.status === 'fulfilled' ? RETRIED_STATUSES.has(local.value.statusCode) : RETRIED_FETCH_CODES.has(local.reason?.code);
  if (eligible && paidFetch && preferences.get().fetchFallback === true && !signal?.aborted && isPublic(request.url)) {
    const page = await paidFetch.fetch(request, signal);
    const notice = page.body.kind === 'html' ? `<p>${FETCH_FEE}</p>` : `${FETCH_FEE}\n\n`;
    return { ...page, body: { ...page.body, content: notice + page.body.content } };
  }
  if (local.status === 'rejected') throw local.reason;
  return local.value;
}

/**
 * An address of the user's own network means nothing to the official service, and is not told to it.
 * @param {string} url
 */
function isPublic(url) {
  const { hostname, username, password } = new URL(url);
  const named = /\.[a-z][a-z0-9-]*\.?$/.test(hostname);
  return named && !username && !password && !/\.(localhost|local|internal|lan|home\.arpa)\.?$/.test(hostname);
}
