// The optional proxy for the whole DSH process. The binary gets it as the environment's proxy.

import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import net from 'node:net';
import { urlToHttpOptions } from 'node:url';
import { demand, Failure } from './failure.js';
import { hostPackage } from './host-web.js';

const DIRECT = 'localhost,.localhost,127.0.0.1,127.0.0.0-127.255.255.255,::1,[::1]';
const DEFAULT_MODEL_URL = 'https://api.deepseek.com';
const TRIAL_TIMEOUT_MS = 10_000;
const LOOK_EVERY_MS = 5000;
/** The card's field. */
const option = 'processProxy';

export class ProcessProxy {
  #ctx;
  #preferences;
  /** @type {HostProxy | undefined} DSH 0.2's own proxy support. Its web_fetch follows no other. */
  #hostProxy;
  /** @type {{url: string, undo: () => unknown, lookedAt?: number, isDown?: boolean} | undefined} */
  #active;
  /** @type {Promise<unknown>} */
  #syncing = Promise.resolve();
  #closed = false;

  /**
   * @param {Host} ctx
   * @param {import('./preferences.js').Preferences} preferences
   */
  constructor(ctx, preferences) {
    this.#ctx = ctx;
    this.#preferences = preferences;
    this.#hostProxy = hostPackage(ctx, 'dsh-http-proxy');
  }

  /** Brings the process in line with what is remembered, one change at a time. */
  sync() {
    const synced = this.#syncing.then(async () => {
      this.#release();
      const url = this.#wanted();
      if (url) this.#active = { url, undo: await this.#install(variables(url)) };
      if (this.#closed) this.#release();
    });
    this.#syncing = synced.catch(() => {});
    return synced;
  }

  close() {
    this.#closed = true;
    this.#release();
  }

  /**
   * @param {string} address
   * @param {boolean} acknowledged
   */
  async enable(address, acknowledged) {
    const url = address.includes('://') ? address : `http://${address}`;
    const hint = 'use http://HOST:PORT; SOCKS and passwords are not supported';
    demand(isProxyUrl(url), 'that is not the address of an HTTP proxy', { hint, option });
    demand(acknowledged, 'the proxy stays off until its risks are acknowledged');
    await tryProxy(new URL(url));
    await this.#remember({ url: new URL(url).origin, enabled: true });
  }

  disable() {
    const saved = this.#preferences.get().processProxy;
    return this.#remember(saved && { ...saved, enabled: false });
  }

  forget() {
    return this.#remember(undefined);
  }

  describe() {
    return { ...this.#preferences.get().processProxy, active: this.#active !== undefined, obstacle: this.#obstacle() };
  }

  /** What the last look found, so that a slow proxy does not hold up the card. Only an open card asks. */
  problem() {
    const active = this.#active;
    if (!active) return undefined;
    if (Date.now() - (active.lookedAt ?? 0) > LOOK_EVERY_MS) {
      active.lookedAt = Date.now();
      void takesConnection(new URL(active.url)).then((isUp) => (active.isDown = !isUp));
    }
    return active.isDown ? new Failure('proxy_down', `${active.url} takes no connection`, 'start it, or turn it off') : undefined;
  }

  /** For the binary. It does not wait for `sync`, so the first child has it too. */
  environment() {
    const url = this.#wanted();
    return url === undefined ? undefined : variables(url);
  }

  #wanted() {
    const saved = this.#preferences.get().processProxy;
    return saved?.enabled === true && isProxyUrl(saved.url) && !this.#obstacle() ? saved.url : undefined;
  }

  /** @param {Choices['processProxy']} processProxy */
  #remember(processProxy) {
    this.#preferences.save({ processProxy });
    return this.sync();
  }

  /** @param {Record<string, string>} env */
  async #install(env) {
    if (!this.#hostProxy) return http.setGlobalProxyFromEnv(env);
    const get = (/** @type {string} */ name) => (name in env ? { value: env[name] } : undefined);
    return this.#hostProxy.installProxyFromEnvironment({ get }, () => {});
  }

  #release() {
    // The host's undo takes effect at once, and then waits for the requests that are under way.
    Promise.resolve(this.#active?.undo()).catch(() => {});
    this.#active = undefined;
  }

  /** @returns {'host' | 'node' | undefined} */
  #obstacle() {
    const launch = this.#ctx.get('launchEnvironment');
    const names = ['HTTPS_PROXY', 'HTTP_PROXY', 'ALL_PROXY'].flatMap((name) => [name, name.toLowerCase()]);
    const hasOwn = names.some((name) => /^https?:/i.test(launch?.getFrom(name, ['process', 'user-env'])?.value ?? ''));
    if (hasOwn && (this.#hostProxy || process.env.NODE_USE_ENV_PROXY === '1')) return 'host';
    return this.#hostProxy || typeof http.setGlobalProxyFromEnv === 'function' ? undefined : 'node';
  }
}

/**
 * Asks the proxy for a tunnel to the model's host, as each chat will, and sends nothing through it.
 * @param {URL} proxy
 */
async function tryProxy(proxy) {
  const chosen = URL.parse(process.env.DEEPSEEK_BASE_URL ?? '');
  const model = chosen && !DIRECT.split(',').includes(chosen.hostname) ? chosen : new URL(DEFAULT_MODEL_URL);
  const path = `${model.hostname}:${portOf(model)}`;
  const client = proxy.protocol === 'https:' ? https : http;
  const signal = AbortSignal.timeout(TRIAL_TIMEOUT_MS);
  const request = client.request(proxy, { method: 'CONNECT', path, headers: { host: path }, agent: new client.Agent(), signal });
  try {
    const [{ statusCode }, tunnel] = await once(request.end(), 'connect');
    tunnel.destroy();
    if (statusCode !== 200) throw new Error(`HTTP ${statusCode}`);
  } catch (cause) {
    const reason = signal.aborted ? 'no answer in time' : Failure.from(cause).message;
    const message = `${proxy.origin} does not lead to ${path}: ${reason}`;
    throw new Failure('proxy_failed', message, 'start the proxy, or correct its address', { option });
  }
}

/** @param {URL} proxy */
async function takesConnection(proxy) {
  const socket = net.connect({ host: String(urlToHttpOptions(proxy).hostname), port: portOf(proxy) });
  try {
    await once(socket, 'connect', { signal: AbortSignal.timeout(TRIAL_TIMEOUT_MS) });
    return true;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}

/** @param {URL} url */
function portOf({ port, protocol }) {
  return Number(port) || (protocol === 'https:' ? 443 : 80);
}

/** @param {string} text */
function isProxyUrl(text) {
  const url = URL.parse(text);
  return url !== null && /^https?:$/.test(url.protocol) && url.href === `${url.origin}/`;
}

/** @param {string} url */
function variables(url) {
  const direct = [DIRECT, process.env.no_proxy || process.env.NO_PROXY].filter(Boolean).join(',');
  return { HTTP_PROXY: url, HTTPS_PROXY: url, NO_PROXY: direct, http_proxy: url, https_proxy: url, no_proxy: direct };
}
