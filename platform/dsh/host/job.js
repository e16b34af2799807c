// One long task of the card, from its start to its outcome. It is kept here, so every tab sees it.

import { Failure } from './failure.js';

const CANCELLABLE = new Set(['prepare', 'repair', 'update', 'probe']);
/** From any of these steps on, the server finishes the change even if the command is ended. */
const FINAL_STEPS = new Set(['remember', 'activate', 'reload', 'stop', 'start']);

export class Job {
  /** @type {Progress} */
  progress;
  /** @type {string[]} Its steps, notices and error, in the binary's words. */
  log = [];
  #abort = new AbortController();

  /** @param {string} kind */
  constructor(kind) {
    this.progress = { kind, running: true, cancellable: CANCELLABLE.has(kind), warnings: [] };
  }

  /** @param {(options: CallOptions) => Promise<any>} work */
  async run(work) {
    try {
      const result = await work({ signal: this.#abort.signal, onEvent: (event) => this.#note(event) });
      Object.assign(this.progress, { changed: result?.changed, checked: result?.checked });
      return result;
    } catch (cause) {
      const failure = Failure.from(cause);
      // A cancellation that crossed a final step has cancelled nothing.
      const cancelled = this.progress.cancellable;
      Object.assign(this.progress, this.#abort.signal.aborted ? { cancelled } : { error: failure.toJSON() });
      this.log.push(`error (${failure.code}): ${failure.message}`);
      throw failure;
    }
  }

  cancel() {
    if (this.progress.cancellable) this.#abort.abort();
  }

  /** @param {any} line One of the binary's events. */
  #note(line) {
    const { event, step, message, done, total } = line;
    const { progress } = this;
    if (message) this.log.push(message);
    if (event === 'warning') progress.warnings = [...progress.warnings, line];
    if (event === 'step' && FINAL_STEPS.has(step)) progress.cancellable = false;
    if (event === 'refused') progress.refused = true;
    if (event === 'probed') Object.assign(progress, { done, total });

    // An install's build downloads its own files: it is announced first, and begins when they have arrived.
    // An update has them all before its build.
    const buildDownloads = progress.kind !== 'update';
    if (event === 'progress') {
      const hasBegunBuild = buildDownloads && done >= total;
      Object.assign(progress, { step: hasBegunBuild ? 'build' : 'fetch', done, total });
    }
    const awaitsDownload = buildDownloads && step === 'build' && progress.step === 'fetch';
    if (event === 'step' && !awaitsDownload) Object.assign(progress, { step, done: undefined, total: undefined });
  }
}
