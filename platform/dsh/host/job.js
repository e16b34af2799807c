// The one long task that the card may run at a time. It is kept here, so a reloaded page finds it.

import { Failure } from './failure.js';

const KEPT_NOTICES = 10;

export class Job {
  /** @type {Progress | undefined} */
  progress;

  /**
   * @template T
   * @param {string} kind
   * @param {() => Promise<T>} work
   */
  async run(kind, work) {
    if (this.progress?.running) throw new Failure('profile_locked', 'another task is running', 'wait for it to finish');
    /** @type {Progress} */
    const progress = { kind, running: true, notices: [] };
    this.progress = progress;
    try {
      return await work();
    } catch (cause) {
      progress.error = Failure.from(cause);
      throw cause;
    } finally {
      progress.running = false;
    }
  }

  /** @param {any} event One of the binary's. */
  note = ({ event, step, message, engine, done, total }) => {
    const { progress } = this;
    if (!progress?.running) return;
    if (event === 'step') Object.assign(progress, { step, message, done: undefined, total: undefined });
    if (event === 'progress') Object.assign(progress, { done, total });
    if (event === 'probed') Object.assign(progress, { message: engine, done, total });
    if (event === 'notice' || event === 'warning') progress.notices = [...progress.notices, message].slice(-KEPT_NOTICES);
  };
}
