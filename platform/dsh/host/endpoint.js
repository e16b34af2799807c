// The card's routes: its code, and the one that acts. Before 0.2.3 the host checks nothing on a
// raw route, so the checks are here.

import { readFile } from 'node:fs/promises';
import { json } from 'node:stream/consumers';
import { Failure } from './failure.js';

const API_PATH = '/searxng-bootstrap/api';
const CARD_PATH = '/searxng-bootstrap/card';
const CARD_FILE = /^\/searxng-bootstrap\/card\/([a-z-]+\.(js|css))$/;
const MAX_BODY_BYTES = 64 * 1024;
const LOOPBACK_HOST = /^(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?$/i;
const LOOPBACK_ADDRESS = /^(::1$|(::ffff:)?127\.)/;

/**
 * @param {Host} ctx
 * @param {Record<string, (input: any) => unknown>} actions
 */
export function serveCard(ctx, actions) {
  /** @type {RouteHandler} */
  const handler = async (request, response, peer) => {
    const reply = (/** @type {number} */ status, /** @type {object} */ body) => {
      response.writeHead(status, { 'content-type': 'application/json', 'cache-control': 'no-store' });
      response.end(JSON.stringify(body));
    };
    const refuse = (/** @type {number} */ status) =>
      reply(status, { error: new Failure('signed_out', `refused (HTTP ${status})`, 'open DSH at the address that it printed') });
    try {
      const status = refusal(ctx, request, peer);
      if (status) return refuse(status);
      const input = /** @type {any} */ (await json(request).catch(() => undefined));
      if (!Object.hasOwn(actions, input?.action)) return refuse(400);
      reply(200, { result: await actions[input.action](input) });
    } catch (cause) {
      reply(200, { error: Failure.from(cause) });
    }
  };
  ctx.effect(() => ctx.webServer.register({ kind: 'exact', path: API_PATH, auth: 'required', handler }));
  ctx.effect(() => ctx.webServer.register({ kind: 'prefix', path: CARD_PATH, auth: 'required', handler: serveCode }));
}

/** @type {import('node:http').RequestListener} */
async function serveCode(request, response) {
  const [, name, kind] = CARD_FILE.exec(request.url ?? '') ?? [];
  const code = name && (await readFile(new URL(`../card/${name}`, import.meta.url)).catch(() => undefined));
  const type = `text/${kind === 'css' ? 'css' : 'javascript'}; charset=utf-8`;
  response.writeHead(code ? 200 : 404, { 'content-type': type, 'cache-control': 'no-cache' }).end(code);
}

/**
 * @param {Host} ctx
 * @param {import('node:http').IncomingMessage} request
 * @param {Peer | undefined} peer
 * @returns {number | undefined}
 */
function refusal(ctx, request, peer) {
  const { host, origin, 'content-type': type = '', 'content-length': length } = request.headers;
  const status = loginRefusal(ctx, request, peer);
  if (status) return status;
  if (origin !== undefined && URL.parse(origin)?.host !== host) return 403;
  if (request.method !== 'POST') return 405;
  if (!type.startsWith('application/json')) return 415;
  return Number(length) <= MAX_BODY_BYTES ? undefined : 413;
}

/**
 * Each generation of DSH has its own way to tell its user from a stranger. With none of them, nobody is let in.
 * @param {Host} ctx
 * @param {import('node:http').IncomingMessage} request
 * @param {Peer | undefined} peer From 0.2.3, whom the web server has admitted.
 * @returns {number | undefined}
 */
function loginRefusal(ctx, request, peer) {
  if (peer) return peer.principal?.kind === 'owner' ? undefined : 403;
  const connection = ctx.get('connection');
  if (connection?.requestRejection) return connection.requestRejection(request);
  if (connection?.admit) {
    const admission = connection.admit(request);
    return admission.rejection ?? (admission.peer ? loginRefusal(ctx, request, admission.peer) : 403);
  }
  // Only the releases from before DSH had a login have this service.
  if (!ctx.get('apiProxy')) return 503;
  const isLocal = LOOPBACK_HOST.test(request.headers.host ?? '') && LOOPBACK_ADDRESS.test(request.socket.remoteAddress ?? '');
  return isLocal ? undefined : 403;
}
