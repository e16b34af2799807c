// What the plugin takes from DSH beyond its services' public interface. No release offers a way to
// call a provider by id or to ask for the route, so each look is optional and fails to "unknown".

import { createRequire } from 'node:module';

/** The id that dsh-search-proxy gave the same job, so that a route pinned to it keeps working. */
export const FETCH_ID = 'searxng-http';
/** DSH's default provider: the first after 0.2.1-rc.2, and the second until then. */
const PAID_SEARCH_IDS = ['deepseek-search-api', 'deepseek-official'];

/**
 * The providers that the running host has selected. DSH 0.1 has the ids, and 0.2 the rest.
 * @param {Host} ctx
 * @returns {{search?: string, fetch?: string}}
 */
export function liveRoute({ web }) {
  return {
    search: web.searchProviderId ?? web.config?.searchProvider?.get?.() ?? web.searchProviderEnv,
    fetch: web.fetchProviderId ?? web.config?.fetchProvider?.get?.() ?? web.fetchProviderEnv,
  };
}

/**
 * The host's own instances, which carry the user's settings and credentials for them.
 * @param {Host} ctx
 */
export function hostProviders({ web }) {
  return {
    paidSearch: PAID_SEARCH_IDS.map((id) => web.searchProviders?.get(id)).find(Boolean),
    paidFetch: web.fetchProviders?.get('deepseek-fetch-api'),
    localFetch: web.fetchProviders?.get('http'),
  };
}

/**
 * Whether the host's tool shows a source's `summary` to the model. Older releases refuse a field that they do not know.
 * @param {Host} ctx
 */
export function takesSummaries(ctx) {
  const summary = 'a passage';
  try {
    const sample = { sources: [{ url: 'https://example.org/', summary }], truncated: false };
    return hostPackage(ctx, 'dsh-tool-web').formatSearchOutput(sample).includes(summary) === true;
  } catch {
    return false;
  }
}

/**
 * The running host's own copy of one of its packages, if this release has it.
 * @param {Host} ctx
 * @param {string} name
 */
export function hostPackage(ctx, name) {
  try {
    return createRequire(ctx.baseUrl)(`@deepseek-ai/${name}`);
  } catch {
    return undefined;
  }
}
