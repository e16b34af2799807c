// Everything read from DSH's web service that is not its public interface. No release offers a way
// to call a provider by id or to ask for the route, so each look is optional and fails to "unknown".

/** The id that dsh-search-proxy gave the same job, so that a route pinned to it keeps working. */
export const FETCH_ID = 'searxng-http';

/**
 * The providers that the running host has selected.
 * @param {Host} ctx
 * @returns {{search?: string, fetch?: string}}
 */
export function liveRoute(ctx) {
  const row = [...(ctx.get('loader')?.entries?.() ?? [])].find(({ options }) => options.id === 'web')?.options.config;
  const first = (/** @type {unknown[]} */ ...ids) => /** @type {string | undefined} */ (ids.find((id) => typeof id === 'string'));
  return {
    search: first(ctx.web.searchProviderId, row?.searchProvider),
    fetch: first(ctx.web.fetchProviderId, row?.fetchProvider),
  };
}

/**
 * The host's own instances, which carry the user's settings and credentials for them.
 * @param {Host} ctx
 */
export function hostProviders({ web }) {
  return {
    paidSearch: web.searchProviders?.get('deepseek-search-api') ?? web.searchProviders?.get('deepseek-official'),
    paidFetch: web.fetchProviders?.get('deepseek-fetch-api'),
    localFetch: web.fetchProviders?.get('http'),
  };
}
