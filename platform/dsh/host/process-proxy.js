// The optional proxy for the whole DSH process. It is not SearXNG's outgoing proxy.

import http from 'node:http';
import { createRequire } from 'node:module';
import { demand } from './failure.js';

const DIRECT = 'localhost,.localhost,127.0.0.1,127.0.0.0-127.255.255.255,::1,[::1]';

export class ProcessProxy {
  #ctx;
  #preferences;
  /** @type {{url: string, undo: () => void} | undefined} */
  #active;

  /**
   * @param {Host} ctx
   * @param {import('./preferences.js').Preferences} preferences
   */
  constructor(ctx, preferences) {
    this.#ctx = ctx;
    this.#preferences = preferences;
  }

  /** Brings the process in line with what is remembered. */
  sync() {
    this.release();
    const saved = this.#preferences.get().processProxy;
    if (saved?.enabled !== true || !isProxyUrl(saved.url) || this.#obstacle()) return;
    this.#active = { url: saved.url, undo: http.setGlobalProxyFromEnv(variables(saved.url)) };
  }

  release() {
    this.#active?.undo();
    this.#active = undefined;
  }

  /**
   * @param {string} address
   * @param {boolean} acknowledged
   */
  enable(address, acknowledged) {
    const url = address.includes('://') ? address : `http://${address}`;
    demand(isProxyUrl(url), 'that is not the address of an HTTP proxy', 'use http://HOST:PORT; SOCKS and passwords are not supported');
    demand(acknowledged, 'the proxy stays off until its risks are acknowledged');
    this.#remember({ url: new URL(url).origin, enabled: true });
  }

  disable() {
    const saved = this.#preferences.get().processProxy;
    this.#remember(saved && { ...saved, enabled: false });
  }

  forget() {
    this.#remember(undefined);
  }

  describe() {
    return { ...this.#preferences.get().processProxy, active: this.#active !== undefined, obstacle: this.#obstacle() };
  }

  /** For the commands that download. */
  environment() {
    return this.#active && variables(this.#active.url);
  }

  /** @param {Choices['processProxy']} processProxy */
  #remember(processProxy) {
    this.#preferences.save({ processProxy });
    this.sync();
  }

  /** @returns {'host' | 'node' | undefined} */
  #obstacle() {
    const { env } = process;
    const exported = env.HTTPS_PROXY || env.https_proxy || env.HTTP_PROXY || env.http_proxy;
    if (exported && (env.NODE_USE_ENV_PROXY === '1' || this.#hostHasProxySupport())) return 'host';
    return typeof http.setGlobalProxyFromEnv === 'function' ? undefined : 'node';
  }

  #hostHasProxySupport() {
    try {
      return Boolean(createRequire(this.#ctx.baseUrl).resolve('@deepseek-ai/dsh-http-proxy'));
    } catch {
      return false;
    }
  }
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
