// The two paid retries. Each needs its own permission, runs once, and says what it cost and why.

import { isIP } from 'node:net';
import { Failure } from './failure.js';
import { hostProviders } from './host-web.js';
import { explain, toWebError } from './web-error.js';

/** A cancellation, a refusal for safety, a wrong request, or a wrong option, for which every search would pay. */
const FINAL_SEARCH_CODES = new Set(['cancelled', 'redirect_refused', 'too_large', 'invalid_query', 'usage', 'unknown_engine', 'invalid_config']);
/** Listed the other way round, because DSH may add refusals. */
const RETRIED_HOST_CODES = /^WEB_(PROVIDER_ERROR|FETCH_(TIMEOUT|DNS_FAILED|CONNECTION_\w+|NETWORK_\w+))$/;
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
  const isFinal = signal?.aborted || FINAL_SEARCH_CODES.has(failure.code) || failure.fields.remedy === 'change_option';
  if (isFinal || !paidSearch || preferences.get().searchFallback !== true) throw failure;
  try {
    const found = await paidSearch.search(request, signal);
    const notice = `${SEARCH_FEE}\n${explain(ctx, 'SearXNG search', failure)}`;
    return { ...found, content: found.content ? `${notice}\n\n${found.content}` : notice };
  } catch (cause) {
    const message = `${failure.message}; the paid official search failed too: ${Failure.from(cause).message}`;
    throw Failure.ofBinary({ ...failure.toJSON(), message });
  }
}

/**
 * Fetches officially what failed locally, where that is allowed and may help.
 * @param {Parts} parts
 * @param {PromiseSettledResult<FetchResult>} local
 * @param {{url: string}} request
 * @param {AbortSignal} [signal]
 * @returns {Promise<FetchResult | undefined>}
 */
export async function fetchOfficially({ ctx, preferences, rpc }, local, request, signal) {
  const { paidFetch } = hostProviders(ctx);
  if (!paidFetch || preferences.get().fetchFallback !== true || signal?.aborted) return undefined;
  if (!mayHelp(local) || !(await mayBeTold(rpc, request.url))) return undefined;
  const first = local.status === 'fulfilled' ? `HTTP ${local.value.statusCode}` : Failure.from(local.reason).message;
  try {
    const page = await paidFetch.fetch(request, signal);
    return { ...page, body: { ...page.body, content: `${FETCH_FEE}\nThe free fetch failed: ${first}\n\n${page.body.content}` } };
  } catch (cause) {
    const message = `${first}; the paid official fetch failed too: ${Failure.from(cause).message}`;
    throw toWebError(ctx, 'Reading the page', Failure.ofBinary({ code: 'page_failed', message }), signal);
  }
}

/** @param {PromiseSettledResult<FetchResult>} local */
function mayHelp(local) {
  if (local.status === 'fulfilled') return RETRIED_STATUSES.has(local.value.statusCode);
  if (!(local.reason instanceof Failure)) return RETRIED_HOST_CODES.test(local.reason?.code);
  const { code, remedy, status, botCheck } = local.reason.toJSON();
  if (botCheck || code === 'no_content') return true;
  if (status !== undefined) return RETRIED_STATUSES.has(status);
  // A fault of the user's own proxy has another remedy or none, and every page would pay for it.
  return ['unreachable', 'timeout'].includes(code) && remedy === 'retry';
}

/**
 * An address of the user's own means nothing to the official service, and is not told to it.
 * @param {Parts['rpc']} rpc
 * @param {string} url
 */
async function mayBeTold(rpc, url) {
  const address = URL.parse(url);
  if (!address || address.username || address.password) return false;
  const isNumber = isIP(address.hostname) !== 0 || address.hostname.startsWith('[');
  if (isNumber) return false;
  const verdict = await rpc.call('address', { url }).catch(() => undefined);
  return verdict?.private === false;
}
