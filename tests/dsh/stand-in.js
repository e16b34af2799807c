// Stands in for the two fetch providers of later DSH releases, which the tested one lacks, and
// lets a test call the host's web service as a tool does.

import { json } from 'node:stream/consumers';

export const inject = ['web', 'webServer'];

export function apply(ctx) {
  const paid = [];
  const page = (url, statusCode, content) => ({ url, statusCode, body: { kind: 'text', content }, truncated: false });
  ctx.web.registerFetchProvider({
    id: 'http',
    available: () => true,
    // The path names the outcome: a status, or an error code.
    async fetch({ url }) {
      const outcome = new URL(url).pathname.slice(1);
      if (Number(outcome)) return page(url, Number(outcome), 'local page');
      throw Object.assign(new Error('local failure'), { code: outcome });
    },
  });
  ctx.web.registerFetchProvider({
    id: 'deepseek-fetch-api',
    available: () => true,
    async fetch({ url }) {
      paid.push(url);
      return page(url, 200, 'paid page');
    },
  });

  async function handler(request, response) {
    const { method, abortAfterMs, ...input } = await json(request);
    const signal = abortAfterMs && AbortSignal.timeout(abortAfterMs);
    const outcome = await ctx.web[method](input, signal).catch(({ code, message }) => ({ code, message }));
    response.end(JSON.stringify({ ...outcome, paid: paid.splice(0) }));
  }
  ctx.effect(() => ctx.webServer.register({ kind: 'exact', path: '/stand-in', handler }));
}
