// DSH's web_fetch on the plugin's route: the reader or DSH's own fetch, then perhaps a paid retry.

import { Failure } from './failure.js';
import { fetchOfficially } from './fallback.js';
import { hostProviders } from './host-web.js';
import { toWebError } from './web-error.js';

/** DSH leaves out the middle of a tool's result that is over 50,000 units, its own lines included. */
const INLINE_UNITS = 47_000;
const PART_CHARS = 45_000;
/** As DSH's own fetch. */
const RAW_CHARS = 100_000;

/**
 * @param {Parts} parts
 * @param {{url: string}} request
 * @param {AbortSignal} [signal]
 * @returns {Promise<FetchResult>}
 */
export async function fetchPage(parts, request, signal) {
  const [local] = await Promise.allSettled([fetchLocally(parts, request, signal)]);
  const paid = await fetchOfficially(parts, local, request, signal);
  if (paid) return paid;
  if (local.status === 'fulfilled') return local.value;
  throw local.reason instanceof Failure ? toWebError(parts.ctx, 'Reading the page', local.reason, signal) : local.reason;
}

/**
 * Newer releases of DSH fetch from any address, and look its name up anew after any check of ours. So DSH gets only
 * a public https address, for which the certificate vouches. The binary loads the others, behind its guard.
 * @param {Parts} parts
 * @param {{url: string}} request
 * @param {AbortSignal} [signal]
 * @returns {Promise<FetchResult>}
 */
async function fetchLocally({ ctx, preferences, rpc }, request, signal) {
  const { url } = request;
  if (preferences.get().reader && (await rpc.options()).read) return readPart(rpc, url, signal);
  const isVouchedFor = URL.parse(url)?.protocol === 'https:' && !(await rpc.call('address', { url }, { signal })).private;
  if (!isVouchedFor) return readRaw(rpc, url, signal);
  const { localFetch } = hostProviders(ctx);
  if (!localFetch) throw new Error('this DSH has no `http` fetch provider; set web.fetchProvider to one that it has');
  return localFetch.fetch(request, signal);
}

/**
 * @param {Parts['rpc']} rpc
 * @param {string} url
 * @param {AbortSignal} [signal]
 * @param {number} [maxChars]
 * @returns {Promise<FetchResult>}
 */
async function readPart(rpc, url, signal, maxChars = PART_CHARS) {
  /** @type {Page} */
  const page = await rpc.call('read', { url, maxChars }, { signal });
  const content = describe(page, url);
  // DSH counts UTF-16 units, of which a character can be two.
  if (content.length > INLINE_UNITS && maxChars === PART_CHARS) return readPart(rpc, url, signal, PART_CHARS / 3);
  return { url: page.url, statusCode: 200, body: { kind: 'text', content }, truncated: page.nextOffset !== undefined };
}

/**
 * The page as DSH's own fetch would give it.
 * @param {Parts['rpc']} rpc
 * @param {string} url
 * @param {AbortSignal} [signal]
 * @returns {Promise<FetchResult>}
 */
async function readRaw(rpc, url, signal) {
  try {
    /** @type {Page} */
    const page = await rpc.call('read', { url, raw: true, maxChars: RAW_CHARS }, { signal });
    const body = { kind: page.contentType.includes('html') ? 'html' : 'text', content: page.markdown };
    return { url: page.url, statusCode: 200, body, truncated: page.nextOffset !== undefined };
  } catch (cause) {
    const { message, fields } = Failure.from(cause);
    if (fields.status === undefined) throw cause;
    return { url, statusCode: fields.status, body: { kind: 'text', content: message }, truncated: false };
  }
}

/**
 * DSH may cut a long result at its end, so all that is said about the page comes first.
 * @param {Page} page
 * @param {string} url As it was asked for.
 */
function describe(page, url) {
  const { title, author, publishedAt, updatedAt, markdown, notices } = page;
  const heading = !markdown.startsWith(`# ${title}`) && title && `# ${title}`;
  const credits = [publishedAt && `published ${publishedAt}`, updatedAt && `updated ${updatedAt}`, author && `by ${author}`];
  return [heading, credits.filter(Boolean).join(' · '), ...notices, wayOn(page, url), markdown].filter(Boolean).join('\n\n');
}

/**
 * The tool takes nothing but an address, so the offset goes into its fragment.
 * @param {Page} page
 * @param {string} url
 */
function wayOn({ nextOffset, next, outline = [] }, url) {
  if (nextOffset === undefined) return next && `The article goes on at ${next}`;
  const base = url.trim().replace(/:~:offset=\d+$/, '');
  const address = `${base}${base.includes('#') ? '' : '#'}:~:offset=${nextOffset}`;
  const skip = outline.length > 0 ? ['To skip ahead instead, put one of these offsets at its end:'] : [];
  const sections = outline.map(({ title, offset }) => `- ${offset}: ${title}`);
  return [`The page is cut. To read on exactly where this part stops, fetch ${address}`, ...skip, ...sections].join('\n');
}
