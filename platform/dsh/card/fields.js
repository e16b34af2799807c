// Which of the card's fields an error is about. The advice to the model goes by this too.

/** The fields under Search options. */
export const SEARCH_FIELDS = ['mode', 'baseURL', 'port', 'language', 'engines'];

/** @type {Record<string, string>} */
const FIELD_BY_CODE = { port_in_use: 'port', unknown_engine: 'engines', not_json: 'baseURL', redirect_refused: 'baseURL' };

/** @param {Warning} error */
export function fieldOf({ code, option, file, variable }) {
  return file || variable ? undefined : (option ?? FIELD_BY_CODE[code]);
}

/**
 * Whether an option is to be changed for which Search options has no field.
 * @param {Warning} error
 */
export function isOptionElsewhere(error) {
  const isOfEndpoint = error.code === 'unreachable';
  return error.remedy === 'change_option' && !isOfEndpoint && !SEARCH_FIELDS.includes(fieldOf(error) ?? '');
}
