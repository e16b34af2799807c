// The binary's error shape, used for the plugin's own failures too.

export class Failure extends Error {
  /**
   * @param {string} code
   * @param {string} message
   * @param {string} hint
   */
  constructor(code, message, hint) {
    super(message);
    this.code = code;
    this.hint = hint;
  }

  /** @param {unknown} cause */
  static from(cause) {
    if (cause instanceof Failure) return cause;
    return new Failure('dsh_failed', cause instanceof Error ? cause.message : String(cause), '');
  }

  toJSON() {
    return { code: this.code, message: this.message, hint: this.hint };
  }
}

/**
 * @param {unknown} holds
 * @param {string} message
 * @param {string} [hint]
 * @returns {asserts holds}
 */
export function demand(holds, message, hint = 'correct it and try again') {
  if (!holds) throw new Failure('usage', message, hint);
}
