// What the card draws: the present facts, and the last job for as long as its outcome describes them.
//
// `version` grows whenever the facts change or a job ends. An outcome belongs to one version and
// is not shown after it, so no message outlives its cause.

import { isDeepStrictEqual } from 'node:util';
import { areEnginesFailing } from '../card/verdict.js';
import { Failure } from './failure.js';
import { FETCH_ID, hostProviders, liveRoute } from './host-web.js';
import { Job } from './job.js';

const SETUP_JOBS = new Set(['prepare', 'repair', 'update', 'rollback']);
/** After this long, there may be a newer revision again. */
const NEWEST_FOR_MS = 24 * 3_600_000;
const KEPT_FAULTS = 10;

export class State {
  /** @type {string[]} Of the last prepare, repair, update or rollback. */
  setupLog = [];
  /** @type {{at: number, text: string}[]} A server that is frozen or gone cannot log why it is down. */
  faultLog = [];
  #parts;
  #version = 0;
  #fingerprint = '';
  /** @type {Promise<unknown>} */
  #observing = Promise.resolve();
  /** @type {Job | undefined} */
  #job;
  /** @type {{commit: string, until: number} | undefined} */
  #newest;
  /** @type {string | undefined} */
  #fault;

  /** @param {Parts} parts */
  constructor(parts) {
    this.#parts = parts;
  }

  /** @returns {Promise<CardState>} */
  describe() {
    return this.#inTurn(async () => {
      const facts = await this.#observe();
      const job = this.#job && { ...this.#job.progress };
      const newest = this.#newest;
      const isNewest = newest !== undefined && newest.commit === facts.status.revision?.commit && Date.now() < newest.until;
      return { ...facts, version: this.#version, job, isNewest, warnings: [...this.#parts.rpc.warnings.values()] };
    });
  }

  /**
   * Runs the one job that there may be at a time.
   * @param {string} kind
   * @param {(options: CallOptions) => Promise<any>} work
   */
  async run(kind, work) {
    if (this.#job?.progress.running) throw new Failure('profile_locked', 'another task is running', 'wait for it to finish');
    const job = (this.#job = new Job(kind));
    if (SETUP_JOBS.has(kind)) this.setupLog = job.log;
    if (kind === 'clean') this.setupLog = [];
    try {
      return await job.run(work);
    } finally {
      await this.#inTurn(async () => {
        this.#fingerprint = '';
        await this.#observe().catch(() => {}); // `describe` reports it.
        job.progress.running = false;
      });
    }
  }

  /** @param {string} commit The newest that an update has just found. */
  noteNewest(commit) {
    this.#newest = { commit, until: Date.now() + NEWEST_FOR_MS };
  }

  cancel() {
    this.#job?.cancel();
  }

  dismissOutcome() {
    if (!this.#job?.progress.running) this.#job = undefined;
  }

  dismissWarnings() {
    this.#parts.rpc.warnings.clear();
  }

  /**
   * One look at a time, so that a slow one cannot bring older facts back.
   * @template T
   * @param {() => Promise<T>} look
   */
  #inTurn(look) {
    const seen = this.#observing.then(look);
    this.#observing = seen.catch(() => {});
    return seen;
  }

  async #observe() {
    const facts = await gather(this.#parts);
    const current = fingerprint(facts);
    if (current !== this.#fingerprint) {
      this.#fingerprint = current;
      // From the clock, so that it also grows across a restart of DSH.
      this.#version = Math.max(this.#version + 1, Date.now());
      this.dismissOutcome();
    }
    this.#noteFault(facts.status.error);
    return facts;
  }

  /** @param {Problem | undefined} error */
  #noteFault(error) {
    const text = error && `error (${error.code}): ${error.message}`;
    if (text && text !== this.#fault) {
      this.faultLog = [...this.faultLog, { at: Date.now(), text }].slice(-KEPT_FAULTS);
      // Python goes on answering under a frozen supervisor, so no search would replace it. Attaching does.
      if (error.remedy === 'restart') this.#parts.rpc.call('start', {}).catch(() => {});
    }
    this.#fault = text;
  }
}

/**
 * The fetch route is the user's own until the reader or the paid fetch is switched on.
 * @param {Parts} parts
 */
export function wantedRoute({ ctx, row, preferences }) {
  const { reader, fetchFallback } = preferences.get();
  const wrapsFetch = (reader || fetchFallback) && hostProviders(ctx).localFetch;
  return { search: row.providerId, fetch: wrapsFetch ? FETCH_ID : undefined };
}

/**
 * @param {Parts} parts
 * @returns {Promise<Facts>}
 */
async function gather(parts) {
  const { ctx, rpc, credentials, preferences, processProxy, problems } = parts;
  const [status, options] = await Promise.all([rpc.call('status', {}), rpc.options()]);
  const { state, held, interrupted, url, settings, proxy, revision, rollback, error, updateError, engines = [] } = status;
  const { problem, searchFallback, fetchFallback, reader, dismissedRefusal } = preferences.get();
  const engineProblem = status.engineProblem && Failure.ofBinary(status.engineProblem).toJSON();
  const refusedUpdate = status.refusedUpdate && { ...status.refusedUpdate, isDismissed: status.refusedUpdate.commit === dismissedRefusal };
  const { paidSearch, paidFetch, localFetch } = hostProviders(ctx);
  return {
    status: { state, held, interrupted, url, settings, proxy, revision, rollback, error, engineProblem, updateError, refusedUpdate, engines },
    lastSearch: await lastSearch(parts, options),
    options,
    problems: [...problems, problem, processProxy.problem()].filter((found) => found !== undefined),
    route: { live: liveRoute(ctx), wanted: wantedRoute(parts) },
    credential: await credentials.describe(options),
    reader: { allowed: reader, offered: Boolean(localFetch) && options.read },
    fallback: {
      search: { allowed: searchFallback, offered: Boolean(paidSearch) },
      fetch: { allowed: fetchFallback, offered: Boolean(paidFetch && localFetch) },
    },
    processProxy: processProxy.describe(),
  };
}

/**
 * An existing instance shows its state only by answering. A search counts while it would still be sent the same way.
 * @param {Parts} parts
 * @param {Options} options
 * @returns {Promise<Facts['lastSearch']>}
 */
async function lastSearch({ lastSearch: last, credentials }, options) {
  if (!last || !options.external) return undefined;
  const isSame = isDeepStrictEqual([last.options, last.credential], [options, await credentials.forRequest(options)]);
  return isSame ? { at: last.at, isTest: last.isTest, error: last.error?.toJSON() } : undefined;
}

/**
 * Leaves out what changes by itself and ends no message: sleep, and the health of single engines.
 * @param {Facts} facts
 */
function fingerprint({ status, lastSearch: last, ...choices }) {
  const { state, revision, error } = status;
  const server = [state === 'sleeping' ? 'ready' : state, revision?.commit, error?.code, areEnginesFailing(status)];
  return JSON.stringify([choices, choices.options.external ? last?.error?.code : server]);
}
