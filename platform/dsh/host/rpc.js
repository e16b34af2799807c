// A `searxng-bootstrap rpc` child. It holds the lease on the server and exits when its stdin
// closes, which also happens when DSH is killed. One that died is replaced on the next call.

import { SEARCH_FIELDS } from '../card/fields.js';
import { cancelled, Failure } from './failure.js';

// DSH reloads a plugin whenever its config changes. Holding the lease a little longer lets the
// next instance attach to the same server.
const HANDOVER_MS = 1500;

/** @typedef {{answer: Promise<any>, resolve: (result: any) => void, reject: (failure: Failure) => void, onEvent?: (event: any) => void}} Waiter */
/** @typedef {{child: import('node:child_process').ChildProcessWithoutNullStreams, waiters: Map<number, Waiter>}} Link */

export class Rpc {
  /** @type {Map<string, Warning>} By message: those that no caller listened for, such as about the row's config. */
  warnings = new Map();
  #binary;
  #defaults;
  #environment;
  #lastId = 0;
  /** @type {Link | undefined} */
  #link;

  /**
   * @param {import('./binary.js').Binary} binary
   * @param {Record<string, unknown>} defaults
   * @param {() => Record<string, string> | undefined} environment Added whenever a child starts.
   */
  constructor(binary, defaults, environment) {
    this.#binary = binary;
    this.#defaults = defaults;
    this.#environment = environment;
  }

  /**
   * @param {string} method
   * @param {object} params
   * @param {CallOptions} [options]
   * @returns {Promise<any>}
   */
  async call(method, params, { signal, onEvent } = {}) {
    if (signal?.aborted) throw cancelled();
    const { child, waiters } = (this.#link ??= this.#open());
    const send = (/** @type {object} */ message) =>
      child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
    const id = ++this.#lastId;
    const cancel = () => {
      send({ method: 'cancel', params: { id } });
      waiters.get(id)?.reject(cancelled());
    };
    signal?.addEventListener('abort', cancel);
    const { promise: answer, resolve, reject } = Promise.withResolvers();
    waiters.set(id, { answer, resolve, reject, onEvent });
    send({ id, method, params });
    try {
      return await answer;
    } finally {
      waiters.delete(id);
      signal?.removeEventListener('abort', cancel);
    }
  }

  /**
   * The options that the card shows: those in force, or those that saving `changes` would put in force.
   * @param {Record<string, unknown>} [changes]
   * @returns {Promise<Options>}
   */
  async options(changes) {
    const listing = await this.call('config', changes ? { action: 'preview', values: changes } : { action: 'list' });
    const { values, origins, external, editable, browserFound, credentials, path } = listing;
    const { mode, port, baseURL = [], language, engines = [], source, browser, allowHosts = [], authHeader, authEnabled } = values;
    return {
      mode,
      port,
      baseURL,
      language,
      engines,
      source,
      browser,
      browserFound,
      allowHosts,
      autoUpdate: values.autoUpdate === true,
      read: values.read !== false,
      authHeader,
      authEnabled,
      hasStoredKey: credentials.some((/** @type {{url: string}} */ { url }) => url === baseURL[0]),
      external,
      editable,
      exported: SEARCH_FIELDS.filter((key) => origins[key] === 'environment'),
      path,
    };
  }

  /** Later calls go to a new child, with the environment as it is now. The old one finishes its work first. */
  renew() {
    const link = this.#link;
    this.#link = undefined;
    if (link) void Promise.allSettled([...link.waiters.values()].map(({ answer }) => answer)).then(() => dismiss(link));
  }

  close() {
    if (this.#link) dismiss(this.#link);
    this.#link = undefined;
  }

  /** @returns {Link} */
  #open() {
    /** @type {Link['waiters']} */
    const waiters = new Map();
    /** @type {Failure | undefined} */
    let refusal;
    const onLine = (/** @type {any} */ line) => {
      if (line.method === 'event') this.#deliver(line.params, waiters.get(line.params.id));
      else if (line.event === 'error') refusal = Failure.ofBinary(line);
      else if (line.error) waiters.get(line.id)?.reject(Failure.ofBinary(line.error.data ?? line.error));
      else waiters.get(line.id)?.resolve(line.result);
    };
    const args = ['--json', 'rpc', '--defaults', JSON.stringify(this.#defaults)];
    const { child, ended } = this.#binary.start(args, onLine, this.#environment());
    void ended.then((failure) => {
      if (this.#link?.child === child) this.#link = undefined;
      for (const waiter of waiters.values()) waiter.reject(refusal ?? failure);
    });
    return { child, waiters };
  }

  /**
   * @param {any} event
   * @param {Waiter | undefined} waiter
   */
  #deliver(event, waiter) {
    if (waiter?.onEvent) waiter.onEvent(event);
    else if (event.event === 'warning') this.warnings.set(event.message, event);
  }
}

/** @param {Link} link */
function dismiss({ child }) {
  // None of this may keep DSH from exiting; its exit closes the pipe just as well.
  for (const handle of [child, child.stdin, child.stdout, child.stderr]) /** @type {any} */ (handle).unref?.();
  setTimeout(() => child.stdin.end(), HANDOVER_MS).unref();
}
