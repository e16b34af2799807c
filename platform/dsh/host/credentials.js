// The header that an existing instance asks for. Its value lives in the host's credential store,
// under a name made from the endpoint and the header, so no other target can receive it.

import { createHash } from 'node:crypto';
import { validateHeaderName, validateHeaderValue } from 'node:http';
import { demand, Failure } from './failure.js';

export class Credentials {
  #ctx;
  #row;
  #preferences;
  #rpc;

  /**
   * @param {Host} ctx
   * @param {Row} row
   * @param {import('./preferences.js').Preferences} preferences
   * @param {import('./rpc.js').Rpc} rpc
   */
  constructor(ctx, row, preferences, rpc) {
    this.#ctx = ctx;
    this.#row = row;
    this.#preferences = preferences;
    this.#rpc = rpc;
  }

  /** The `credential` parameter of a request to the binary, if there is one to send. */
  async forRequest() {
    const { external, url, header, enabled: authEnabled } = await this.#target();
    if (!external || !url) return undefined;
    const saved = authEnabled ? await this.#resolve(reference(url, header)) : undefined;
    const value = saved ?? this.#row.apiKey ?? (await this.#resolve(this.#row.apiKeyEnv));
    if (value !== undefined) return { url, header, value };
    if (!authEnabled) return undefined;
    const hint = 'save one in DSH under Settings > SearXNG, or turn instance authentication off';
    throw new Failure('unauthorized', `no ${header} credential is saved for this endpoint`, hint);
  }

  /** Never the value. */
  async describe() {
    const { url, header, enabled } = await this.#target();
    return { enabled, header, saved: url !== undefined && (await this.#resolve(reference(url, header))) !== undefined };
  }

  /**
   * @param {boolean} enabled
   * @param {string} header
   * @param {string} value An empty one keeps what is saved.
   */
  async save(enabled, header, value) {
    try {
      validateHeaderName(header);
      validateHeaderValue(header, value);
    } catch {
      demand(false, 'that is not a valid header', 'use a name such as X-API-Key, and a value on one line');
    }
    if (value) await this.#store().set(await this.#name(header), value);
    this.#preferences.save({ authEnabled: enabled, authHeaderName: header });
  }

  async remove() {
    await this.#store().unset(await this.#name((await this.#target()).header));
    this.#preferences.save({ authEnabled: false });
  }

  async #target() {
    const { external, baseURL, authHeader } = await this.#rpc.options();
    const { authEnabled, authHeaderName = authHeader } = this.#preferences.get();
    return { external, url: baseURL.at(0), header: authHeaderName, enabled: authEnabled === true };
  }

  /** @param {string} header */
  async #name(header) {
    const { url } = await this.#target();
    demand(url, 'a credential belongs to an endpoint', 'save the endpoint first');
    return reference(url, header);
  }

  #store() {
    const store = this.#ctx.get('credentials');
    demand(store, 'this DSH profile has no credential store', 'export SEARXNG_API_KEY instead');
    return store;
  }

  /**
   * @param {string} name
   * @returns {Promise<string | undefined>}
   */
  async #resolve(name) {
    const found = await this.#ctx.get('credentials')?.resolve(name);
    return found?.source === 'project-env' ? undefined : found?.value;
  }
}

/**
 * @param {string} url
 * @param {string} header
 */
function reference(url, header) {
  const digest = createHash('sha256').update(`${url}\n${header.toLowerCase()}`).digest('hex');
  return `SEARXNG_BOOTSTRAP_TOKEN_${digest.slice(0, 32).toUpperCase()}`;
}
