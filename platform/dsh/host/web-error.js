// A failure as the model reads it. The model sees only the message, so the fix goes into it.

import { isOptionElsewhere } from '../card/fields.js';
import { hostPackage } from './host-web.js';

const ASK = 'ask the user to open Settings > SearXNG in DSH and';

/** @type {Record<string, string>} */
const BY_OPTION = {
  query: 'shorten the query to a few key words',
  browser: `use another source, or ${ASK} allow the browser under Page reader`,
  'invalid_config.browser': 'use another source, or ask the user to install Chrome, Edge or Chromium',
  allowHosts: `use a public page, or ${ASK} add this host to Allowed private hosts under Page reader, if they trust it`,
};

/** @type {Record<string, string>} Where the cause says more than the remedy does. */
const BY_CODE = {
  preparing: 'try again in a minute; the user need not do anything',
  invalid_query: 'correct the query or the address',
  address_refused: 'use the address of a public page',
  page_failed: 'use another source',
  no_content: 'use another source',
  unsupported_content: 'use another source',
  too_large: 'use another source',
  unknown_engine: `${ASK} correct Only these engines under Search options`,
  json_disabled: "ask the user to add json to search.formats in the instance's settings",
  dsh_failed: 'ask the user to restart DSH, and to add the SearXNG plugin again if that does not help',
};

/** @type {Record<string, string>} */
export const BY_REMEDY = {
  prepare: `${ASK} choose Prepare and start`,
  start: `${ASK} choose Start`,
  restart: `${ASK} choose Stop, then Start`,
  repair: `${ASK} choose Repair`,
  update: `${ASK} choose Update`,
  rollback: `${ASK} choose Roll back`,
  set_proxy: `${ASK} check SearXNG's outgoing proxy, which may be down or missing`,
  probe_engines: `try again later, or ${ASK} choose Probe under Engines`,
  set_credential: `${ASK} save a key under Instance authentication`,
  change_option: `${ASK} correct the Search options`,
  edit_settings: "ask the user to correct SearXNG's settings file",
  show_logs: `${ASK} look at the Logs`,
  retry: 'try again later',
};

/**
 * @param {Host} ctx
 * @param {string} what
 * @param {import('./failure.js').Failure} failure
 * @param {AbortSignal} [signal]
 */
export function toWebError(ctx, what, failure, signal) {
  const code = signal?.aborted || failure.code === 'cancelled' ? 'WEB_ABORTED' : 'WEB_PROVIDER_ERROR';
  const message = explain(ctx, what, failure);
  const WebError = hostPackage(ctx, 'dsh-web')?.WebError;
  return WebError ? new WebError(message, code, { cause: failure }) : Object.assign(new Error(message), { code });
}

/**
 * @param {Host} ctx
 * @param {string} what
 * @param {import('./failure.js').Failure} failure
 */
export function explain(ctx, what, failure) {
  const { code, message, fields } = failure;
  const caution = code === 'engines_failed' ? '. This does not mean that nothing exists' : '';
  const wait = fields.retryAfter === undefined ? '' : `. Another try can succeed in ${fields.retryAfter} seconds`;
  return `${what} failed (${code}): ${message}${caution}${wait}. Fix: ${fix(ctx, failure.toJSON())}`;
}

/**
 * @param {Host} ctx
 * @param {Problem} failure
 */
function fix(ctx, failure) {
  const { code, remedy = '', hint, option = '', file, variable } = failure;
  const place = code === 'invalid_config' ? (file ?? variable) : undefined;
  if (place) return `ask the user to correct ${place}`;
  const byRemedy = isOptionElsewhere(failure) ? `tell the user: ${hint}` : BY_REMEDY[remedy];
  // The card knows nothing of a page that cannot be reached for a lasting reason.
  const otherwise = code === 'unreachable' ? hint : `${ASK} follow its advice`;
  const advice = BY_OPTION[`${code}.${option}`] ?? BY_OPTION[option] ?? BY_CODE[code] ?? byRemedy ?? otherwise;
  // A headless profile has no card, and its user is at a terminal.
  return advice.includes(ASK) && !ctx.get('webServer') && hint ? hint : advice;
}
