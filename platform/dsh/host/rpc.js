// The one `searxng-bootstrap rpc` child. It holds the lease on the server and exits when its stdin
// closes, which also happens when DSH is killed. One that died is replaced on the next call.

import { Failure } from './failure.js';

// DSH reloads a plugin whenever its config changes. Holding the lease a little longer lets the
// next instance attach to the same server.
const HANDOVER_MS = 1500;

/** @typedef {{resolve: (result: any) => void, reject: (failure: Failure) => void}} Waiter */
/** @typedef {{child: import('node:child_process').ChildProcessWithoutNullStreams, waiters: Map<number, Waiter>}} Link */

export class Rpc {
  /** @type {(event: any) => void} */
  onEvent = () => {};
  #binary;
  #defaults;
  #lastId = 0;
  /** @type {Link | undefined} */
  #link;

  /**
   * @param {import('./binary.js').Binary} binary
   * @param {Record<string, unknown>} defaults
   */
  constructor(binary, defaults) {
    this.#binary = binary;
    this.#defaults = defaults;
  }

  /**
   * @param {string} method
   * @param {object} params
   * @param {AbortSignal} [signal]
   * @returns {Promise<any>}
   */
  async call(method, params, signal) {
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
    try {
      return await new Promise((resolve, reject) => {
        waiters.set(id, { resolve, reject });
        send({ id, method, params });
      });
    } finally {
      waiters.delete(id);
      signal?.removeEventListener('abort', cancel);
    }
  }

  /**
   * The options in force that the card shows.
   * @returns {Promise<Options>}
   */
  async options() {
    const { values, origins, external } = await this.call('config', { action: 'list' });
    const { mode, port, baseURL = [], language, engines = [], authHeader } = values;
    const exported = ['mode', 'port', 'baseURL', 'language', 'engines'].filter((key) => origins[key] === 'environment');
    const editable = !external || values.settings !== undefined;
    return { mode, port, baseURL, language, engines, authHeader, external, editable, exported };
  }

  close() {
    if (!this.#link) return;
    const { child } = this.#link;
    this.#link = undefined;
    // None of this may keep DSH from exiting; its exit closes the pipe just as well.
    for (const handle of [child, child.stdin, child.stdout, child.stderr]) /** @type {any} */ (handle).unref?.();
    setTimeout(() => child.stdin.end(), HANDOVER_MS).unref();
  }

  /** @returns {Link} */
  #open() {
    /** @type {Link['waiters']} */
    const waiters = new Map();
    /** @type {Failure | undefined} */
    let refusal;
    const { child, ended } = this.#binary.start(['--json', 'rpc', '--defaults', JSON.stringify(this.#defaults)], (line) => {
      if (line.method === 'event') this.onEvent(line.params);
      else if (line.event === 'error') refusal = toFailure(line);
      else if (line.error) waiters.get(line.id)?.reject(toFailure(line.error.data ?? line.error));
      else waiters.get(line.id)?.resolve(line.result);
    });
    void ended.then((failure) => {
      this.#link = undefined;
      for (const waiter of waiters.values()) waiter.reject(refusal ?? failure);
    });
    return { child, waiters };
  }
}

/** @param {{code: string | number, message: string, hint?: string}} error */
function toFailure({ code, message, hint = '' }) {
  return new Failure(String(code), message, hint);
}

function cancelled() {
  return new Failure('cancelled', 'the search was cancelled', '');
}
