// The search options, which the command line shares, and an existing instance's credential.

import { useTask } from './api.js';
import { button, checkbox, field, form, h, input, note, problem, React, row, submit, t } from './kit.js';

const MODES = /** @type {const} */ (['auto', 'local', 'external']);
const LANGUAGES = ['all', 'auto', 'en', 'zh-CN', 'zh-TW', 'ja', 'ko', 'de', 'fr', 'es', 'ru'];

/** @type {Section} */
export function SearchOptions({ state: { options, job } }) {
  const task = useTask();
  // Only what was typed is saved, so a change made at a terminal in the meantime stays.
  const [typed, setTyped] = React.useState(/** @type {Record<string, string>} */ ({}));
  /** @type {Record<string, string>} */
  const shown = {
    mode: options.mode,
    port: String(options.port ?? ''),
    baseURL: options.baseURL.join(', '),
    language: options.language ?? '',
    engines: options.engines.join(', '),
    ...typed,
  };
  const type = (/** @type {string} */ key, /** @type {string} */ value) => setTyped({ ...typed, [key]: value });
  const text = (/** @type {'port' | 'baseURL' | 'language' | 'engines'} */ key, /** @type {object} */ rest) => {
    const disabled = options.exported.includes(key);
    const control = input(shown[key], (value) => type(key, value), { disabled, ...rest });
    return field(t(`option.${key}`), control, t(disabled ? 'option.exported' : `option.${key}.help`));
  };
  const modes = h(
    'select',
    { value: shown.mode, onChange: (/** @type {{target: HTMLSelectElement}} */ event) => type('mode', event.target.value) },
    ...MODES.map((mode) => h('option', { value: mode }, t(`mode.${mode}`))),
  );
  const isChanged = Object.keys(typed).length > 0;
  return form(
    async () => (await task.run('save', { options: typed })) && setTyped({}),
    field(t('option.mode'), modes, t('option.mode.help')),
    shown.mode !== 'local' && text('baseURL', { placeholder: 'https://search.example.org' }),
    shown.mode !== 'external' && text('port', { inputMode: 'numeric', placeholder: t('option.port.any') }),
    text('language', { list: 'sxb-languages' }),
    h('datalist', { id: 'sxb-languages' }, ...LANGUAGES.map((code) => h('option', { value: code }))),
    text('engines', { placeholder: t('option.engines.any') }),
    problem(task.error),
    row(
      submit(t('save'), !isChanged || task.busy || job?.running === true),
      isChanged ? button(t('discard'), () => setTyped({})) : task.done && note(t('saved')),
    ),
  );
}

/** @type {Section} */
export function Authentication({ state: { credential } }) {
  const task = useTask();
  const [enabled, setEnabled] = React.useState(credential.enabled);
  const [header, setHeader] = React.useState(credential.header);
  const [value, setValue] = React.useState('');
  const placeholder = t(credential.saved && header === credential.header ? 'auth.kept' : 'auth.none');
  return form(
    async () => (await task.run('saveCredential', { enabled, header: header.trim(), value: value.trim() })) && setValue(''),
    checkbox(t('auth.enable'), enabled, setEnabled),
    field(t('auth.header'), input(header, setHeader)),
    field(t('auth.value'), input(value, setValue, { type: 'password', autoComplete: 'new-password', placeholder }), t('auth.help')),
    problem(task.error),
    row(
      submit(t('save'), task.busy),
      credential.saved && button(t('auth.remove'), async () => (await task.run('removeCredential')) && setEnabled(false)),
      task.done && note(t('saved')),
    ),
  );
}
