// A stand-in for DSH 0.2.3, which cannot be installed yet. It loads the plugin of the profile in the first argument.
// Its web service follows that release's source and upgrade guides. Its web server follows what other plugins'
// authors report.

import { createServer } from 'node:http';
import { registerHooks } from 'node:module';
import { json } from 'node:stream/consumers';
import { pathToFileURL } from 'node:url';
import { formatSearchOutput } from './tool-web.js';

const MAX_RESULTS = 10;
const SOURCE_FIELDS = new Set(['url', 'title', 'snippet', 'summary', 'publishedAt']);
const toolWeb = { url: import.meta.resolve('./tool-web.js'), shortCircuit: true };
registerHooks({ resolve: (name, context, next) => (name === '@deepseek-ai/dsh-tool-web' ? toolWeb : next(name, context)) });

const paid = (id) => [id, { search: async () => ({ sources: [{ url: 'https://example.org/paid', title: id }], truncated: false }) }];
/** It refuses no address. Nothing is contacted: the answer says what would have been. */
async function unguardedFetch({ url }) {
  if (url.includes('refused')) throw Object.assign(new Error('connection refused'), { code: 'WEB_FETCH_CONNECTION_REFUSED' });
  return page(url, 'fetched by DSH');
}
const page = (url, content) => ({ url, statusCode: 200, body: { kind: 'text', content }, truncated: false });
const web = {
  config: { searchProvider: { get: () => 'searxng' }, fetchProvider: { get: () => 'searxng-http' } },
  searchProviders: new Map([paid('deepseek-official'), paid('deepseek-search-api')]),
  fetchProviders: new Map([['http', { fetch: unguardedFetch }], ['deepseek-fetch-api', { fetch: async ({ url }) => page(url, 'paid page') }]]),
  registerSearchProvider: (provider) => web.searchProviders.set(provider.id, provider),
  registerFetchProvider: (provider) => web.fetchProviders.set(provider.id, provider),
};

/** Who checks the login: the web server, `connection.admit` alone, or nothing that the plugin knows. */
let guard = 'server';
const peerOf = ({ headers }) => headers.cookie && { principal: { kind: headers.cookie.replace('login=', '') } };
const admit = (request) => (peerOf(request) ? { peer: peerOf(request) } : { rejection: 401 });
const routes = [];
const webServer = { register: (route) => routes.push(route) };
const launchEnvironment = { getFrom: (name) => ({ value: process.env[name] }) };
const ctx = {
  baseUrl: pathToFileURL(`${process.argv[2]}/`).href,
  web,
  webServer,
  get: (name) => ({ webServer, launchEnvironment, connection: guard === 'admit' ? { admit } : {} })[name],
  effect: (begin) => begin(),
  inject: (_names, use) => use(ctx),
};

const tools = {
  /** All queries go at once, one may fail alone, and their lists are taken from in turn. */
  async search({ queries }) {
    const provider = web.searchProviders.get('searxng');
    if (!provider.available() || !((await provider.ready?.('deepseek')) ?? true)) throw new Error('web_search is not offered');
    const settled = await Promise.allSettled(queries.map((query) => provider.search({ query, maxResults: MAX_RESULTS })));
    const found = settled.flatMap(({ value }) => value ?? []);
    const ranked = found.flatMap(({ sources }) => sources.map((source, rank) => ({ source, rank })));
    const sources = ranked.toSorted((one, other) => one.rank - other.rank).map(({ source }) => source).slice(0, MAX_RESULTS);
    if (sources.flatMap(Object.keys).some((field) => !SOURCE_FIELDS.has(field))) throw new Error('a source has an unknown field');
    const content = settled.map(({ value, reason }) => value?.content ?? reason?.message).filter(Boolean).join('\n');
    return { text: formatSearchOutput({ content, sources }) };
  },
  fetch: ({ url }) => web.fetchProviders.get('searxng-http').fetch({ url }),
  guard: async ({ by }) => (guard = by),
};

const server = createServer(async (request, response) => {
  if (request.url === '/?token') return response.writeHead(200, { 'set-cookie': 'login=owner' }).end();
  if (request.url === '/caller') {
    const { method, ...input } = await json(request);
    return response.end(JSON.stringify(await tools[method](input).catch(({ code, message }) => ({ code, message }))));
  }
  const { auth = 'required', handler } = routes.find(({ path }) => request.url.startsWith(path));
  if (guard !== 'server' || auth !== 'required') return handler(request, response);
  if (!request.headers.host.startsWith('127.0.0.1:')) return response.writeHead(403).end();
  return peerOf(request) ? handler(request, response, peerOf(request)) : response.writeHead(401).end();
});
const plugin = await import(new URL('vendor/dsh-searxng-bootstrap/host/index.js', ctx.baseUrl));
await plugin.apply(ctx, {});
server.listen(0, '127.0.0.1', () => console.log(`dsh web: http://127.0.0.1:${server.address().port}/?token`));
