// The search options, which the command line shares.

import { useDraft } from './draft.js';
import { field, form, h, input, React, select, t, warningsOf } from './kit.js';
import { warnings } from './problem.js';

const MODES = /** @type {const} */ (['auto', 'local', 'external']);
const LANGUAGES = ['all', 'auto', 'en', 'zh-CN', 'zh-TW', 'ja', 'ko', 'de', 'fr', 'es', 'ru'];

/** @param {{state: CardState, onEndpointDraft: (isUnsaved: boolean) => void}} props */
export function SearchOptions({ state, onEndpointDraft }) {
  const { options, job } = state;
  const { typed, shown, type, send, fault, failure, buttons } = useDraft({
    mode: options.mode,
    port: String(options.port ?? ''),
    baseURL: options.baseURL.join(', '),
    language: options.language ?? '',
    engines: options.engines.join(', '),
  });
  const hidden = { local: 'baseURL', external: 'port' }[shown.mode];
  const changes = Object.fromEntries(Object.entries(typed).filter(([key]) => key !== hidden));
  const isEndpointUnsaved = 'baseURL' in changes && changes.baseURL.trim() !== options.baseURL.join(', ');
  React.useEffect(() => onEndpointDraft(isEndpointUnsaved), [isEndpointUnsaved, onEndpointDraft]);
  const text = (/** @type {'baseURL' | 'port' | 'language' | 'engines'} */ key, /** @type {object} */ rest) => {
    const disabled = options.exported.includes(key);
    const control = input(shown[key], type(key), { name: key, disabled, ...rest });
    const help = t(disabled ? 'option.exported' : `option.${key}.help`);
    return key !== hidden && field(t(`option.${key}`), control, help, fault(key));
  };
  return form(
    () => send('save', { options: changes }),
    field(t('option.mode'), select(shown.mode, type('mode'), MODES.map((mode) => [mode, t(`mode.${mode}`)])), t('option.mode.help')),
    text('baseURL', { placeholder: 'https://search.example.org' }),
    text('port', { inputMode: 'numeric', placeholder: t('option.port.any') }),
    text('language', { list: 'sxb-languages' }),
    h('datalist', { id: 'sxb-languages' }, ...LANGUAGES.map((code) => h('option', { value: code }))),
    text('engines', { placeholder: t('option.engines.any') }),
    failure,
    warnings(warningsOf(state, ['save'])),
    buttons(job?.running === true),
  );
}
