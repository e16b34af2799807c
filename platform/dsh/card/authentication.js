// An existing instance's key: whether it is sent, and where it comes from.

import { useTask } from './api.js';
import { useDraft } from './draft.js';
import { button, checkbox, field, form, h, input, t } from './kit.js';
import { problem } from './problem.js';

/**
 * While another endpoint is typed and not saved, a key would seem to go there. So none can be saved or switched on.
 * @param {{state: CardState, isEndpointUnsaved: boolean}} props
 */
export function Authentication({ state: { credential, options }, isEndpointUnsaved }) {
  const { enabled, header, source, variable, saved } = credential;
  const [url = ''] = options.baseURL;
  const { shown, type, send, discard, fault, failure, buttons } = useDraft({ header, value: '' });
  const other = useTask();
  const toggle = (/** @type {boolean} */ isOn) => other.run('saveCredential', { enabled: isOn, header, url });
  const remove = async () => (await other.run('removeCredential')) && discard();
  const help = source ? t(enabled ? 'auth.sent' : 'auth.held', { key: t(`auth.source.${source}`, { variable }), url }) : t('auth.absent');
  const secret = { name: 'value', type: 'password', autoComplete: 'new-password', placeholder: t(source === 'saved' ? 'auth.kept' : 'auth.none') };
  return form(
    () => send('saveCredential', { enabled, header: shown.header.trim(), value: shown.value.trim(), url }),
    checkbox(t('auth.enable'), enabled, toggle, { disabled: !source || other.busy || (isEndpointUnsaved && !enabled), help }),
    field(t('auth.header'), input(shown.header, type('header')), t('auth.header.help'), fault('header')),
    field(t('auth.value'), input(shown.value, type('value'), secret), t('auth.help', { url }), fault('value')),
    isEndpointUnsaved && h('p', { className: 'sxb-warning' }, t('auth.unsaved')),
    failure,
    problem(other),
    buttons(isEndpointUnsaved, saved && button(t('auth.remove'), remove)),
  );
}
