// The header that an existing instance asks for. A key saved on the card lives in the host's
// credential store, under a name made from the endpoint and the header, so no other target gets it.

import { createHash } from 'node:crypto';
import { validateHeaderName } from 'node:http';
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

  /**
   * The `credential` parameter of a request. `false` also holds back the keys that the binary finds itself.
   * @param {Options} options
   */
  async forRequest(options) {
    if (!options.external) return undefined;
    if (this.#preferences.get().authEnabled === false) return false;
    const value = (await this.#key(options))?.value;
    return value === undefined ? undefined : { url: options.baseURL[0], header: this.#header(options), value };
  }

  /**
   * Where the key comes from, and never its value.
   * @param {Options} options
   * @returns {Promise<Facts['credential']>}
   */
  async describe(options) {
    const { authEnabled, savedKeys = [], keySavedAt } = this.#preferences.get();
    const source = (await this.#key(options))?.source;
    return {
      enabled: source !== undefined && authEnabled !== false && options.authEnabled,
      header: this.#header(options),
      source,
      variable: this.#row.apiKeyEnv,
      saved: source === 'saved' || savedKeys.length > 0,
      savedAt: keySavedAt,
    };
  }

  /**
   * @param {object} wanted
   * @param {boolean} wanted.enabled A new key switches it on in any case.
   * @param {string} wanted.header
   * @param {string} wanted.value An empty one keeps the saved key, which follows the header to its new name.
   * @param {string} [wanted.shownUrl] The endpoint that the user sees.
   */
  async save({ enabled, header, value, shownUrl }) {
    demand(passes(() => validateHeaderName(header)), "that is not a header's name", { option: 'header' });
    const options = await this.#rpc.options();
    const [url] = options.baseURL;
    demand(url, 'a credential belongs to an endpoint', { hint: 'save the endpoint first' });
    if (shownUrl !== undefined && shownUrl !== url) {
      throw new Failure('endpoint_changed', `the endpoint is now ${url}, not ${shownUrl}`, 'check it, and save again');
    }
    // The binary sends the key, so it is the judge. Setting no values contacts nothing.
    if (value) await this.#rpc.call('config', { action: 'set', values: {}, credential: { url, header, value } });
    const [before, after] = [reference(url, this.#header(options)), reference(url, header)];
    const key = value || (await this.#resolve(before));
    if (key) {
      await this.#store().set(after, key);
      if (before !== after) await this.#store().unset(before);
      const others = (this.#preferences.get().savedKeys ?? []).filter((name) => name !== before && name !== after);
      this.#preferences.save({ savedKeys: [...others, after], keySavedAt: Date.now() });
    }
    const authEnabled = enabled || value !== '';
    if (authEnabled && !options.authEnabled) await this.#rpc.call('config', { action: 'set', key: 'authEnabled', value: true });
    this.#preferences.save({ authEnabled, authHeaderName: header });
  }

  /** Deletes every key that the card saved, also those for earlier endpoints. */
  async remove() {
    const options = await this.#rpc.options();
    const current = options.baseURL.slice(0, 1).map((url) => reference(url, this.#header(options)));
    for (const name of new Set([...current, ...(this.#preferences.get().savedKeys ?? [])])) await this.#store().unset(name);
    this.#preferences.save({ authEnabled: false, savedKeys: undefined, keySavedAt: undefined });
  }

  /**
   * Saves options, whose check may ask the instance. A key from the row or the environment names no endpoint,
   * so a newly typed one starts without it.
   * @param {Record<string, unknown>} values
   * @param {CallOptions} job
   */
  async saveOptions(values, job) {
    const [before, after] = await Promise.all([this.#rpc.options(), this.#rpc.options(values)]);
    const { authEnabled } = this.#preferences.get();
    const isUnbound = (await this.#unboundKey()) !== undefined && (await this.#key(after))?.source !== 'saved';
    const holdsKey = isUnbound && after.baseURL[0] !== before.baseURL[0];
    if (holdsKey) this.#preferences.save({ authEnabled: false });
    try {
      await this.#rpc.call('config', { action: 'set', values, credential: await this.forRequest(after) }, job);
    } finally {
      const isUnchanged = holdsKey && (await this.#rpc.options()).baseURL[0] === before.baseURL[0];
      if (isUnchanged) this.#preferences.save({ authEnabled });
    }
  }

  /**
   * The key that goes out while authentication is on. One without a value is added by the binary.
   * @param {Options} options
   * @returns {Promise<{source: KeySource, value?: string} | undefined>}
   */
  async #key(options) {
    const [url] = options.baseURL;
    if (!url) return undefined;
    if (URL.parse(url)?.username) return { source: 'address' };
    const value = await this.#resolve(reference(url, this.#header(options)));
    if (value !== undefined) return { source: 'saved', value };
    return (await this.#unboundKey()) ?? (options.hasStoredKey ? { source: 'stored' } : undefined);
  }

  /** @returns {Promise<{source: KeySource, value: string} | undefined>} */
  async #unboundKey() {
    const { apiKey, apiKeyEnv } = this.#row;
    if (apiKey !== undefined) return { source: 'row', value: apiKey };
    const value = await this.#resolve(apiKeyEnv);
    return value === undefined ? undefined : { source: 'variable', value };
  }

  /** @param {Options} options */
  #header(options) {
    return this.#preferences.get().authHeaderName ?? options.authHeader;
  }

  #store() {
    const store = this.#ctx.get('credentials');
    demand(store, 'this DSH profile has no credential store', { hint: 'export SEARXNG_API_KEY instead' });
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

/** @param {() => void} validate */
function passes(validate) {
  try {
    validate();
    return true;
  } catch {
    return false;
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
