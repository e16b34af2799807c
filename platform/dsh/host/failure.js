// The binary's error shape, used for the plugin's own failures too.

/** The codes that the plugin gives by itself. The card has words for each. */
export const OWN_CODES = /** @type {const} */ ([
  'cancelled',
  'dsh_failed',
  'endpoint_changed',
  'engines_failed',
  'invalid_config',
  'newer_format',
  'offline',
  'preparing',
  'profile_locked',
  'provider_taken',
  'proxy_down',
  'proxy_failed',
  'signed_out',
  'usage',
]);

export class Failure extends Error {
  /**
   * @param {OwnCode} code
   * @param {string} message
   * @param {string} hint
   * @param {Fields} [fields]
   */
  constructor(code, message, hint, fields = {}) {
    super(message);
    /** @type {string} */
    this.code = code;
    this.hint = hint;
    // A wait is shown for longer than a moment, so it is kept as the time at which it ends.
    this.fields = fields.retryAfter === undefined ? fields : { retryAt: Date.now() + fields.retryAfter * 1000, ...fields };
  }

  /** @param {unknown} cause */
  static from(cause) {
    if (cause instanceof Failure) return cause;
    return new Failure('dsh_failed', cause instanceof Error ? cause.message : String(cause), '');
  }

  /** @param {Fields & {event?: string, code: string | number, message: string, hint?: string}} error As the binary prints it. */
  static ofBinary({ event: _event, code, message, hint = '', ...fields }) {
    return new Failure(/** @type {OwnCode} */ (String(code)), message, hint, fields);
  }

  /** @returns {Problem} */
  toJSON() {
    return { code: this.code, message: this.message, hint: this.hint, ...this.fields };
  }
}

export function cancelled() {
  return new Failure('cancelled', 'the request was cancelled', '');
}

/**
 * @param {unknown} holds
 * @param {string} message
 * @param {{hint?: string, option?: string}} [about] `option` names the card's field that is wrong.
 * @returns {asserts holds}
 */
export function demand(holds, message, { hint = 'correct it and try again', option } = {}) {
  if (!holds) throw new Failure('usage', message, hint, { option });
}
