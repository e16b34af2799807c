// What is off until the user allows it: the reader, its browser, and the paid retries.

import { useTask } from './api.js';
import { useDraft } from './draft.js';
import { checkbox, field, form, h, input, React, t } from './kit.js';
import { problem } from './problem.js';
import { proxyNote } from './proxy.js';
import { ConfirmRoute, FETCH_ID } from './route.js';

/** @type {Section} */
export function Reader({ state }) {
  const { reader, route } = state;
  const isOn = reader.allowed && reader.offered;
  return h(
    React.Fragment,
    null,
    h(Switch, { name: 'reader.use', action: 'allowReader', ...reader, route }),
    isOn && proxyNote(state),
    reader.offered && h(BrowserSwitch, { state }),
    route.live.fetch === FETCH_ID && h(AllowedHosts, { state }),
  );
}

/** @type {Section} */
function BrowserSwitch({ state: { options, reader, job } }) {
  const task = useTask();
  const isOn = options.browser !== 'off';
  const isNamed = isOn && options.browser !== 'auto';
  const toggle = (/** @type {boolean} */ wanted) => task.run('save', { options: { browser: wanted ? 'auto' : 'off' } });
  const help = isNamed ? t('reader.browser.named', { path: options.browser }) : t('reader.browser.help');
  const disabled = task.busy || job?.running || (!reader.allowed && !isOn);
  return h(
    React.Fragment,
    null,
    checkbox(t('reader.browser'), isOn, toggle, { disabled, help }),
    options.browserFound === false && h('p', { className: 'sxb-warning', role: 'alert' }, t(isNamed ? 'reader.browser.gone' : 'reader.browser.missing')),
    problem(task),
  );
}

/** @type {Section} */
function AllowedHosts({ state: { options, job } }) {
  const { shown, type, send, fault, failure, buttons } = useDraft({ allowHosts: options.allowHosts.join(', ') });
  const control = input(shown.allowHosts, type('allowHosts'), { placeholder: 'wiki.example.lan' });
  return form(
    () => send('save', { options: shown }),
    field(t('reader.hosts'), control, t('reader.hosts.help'), fault('allowHosts')),
    failure,
    buttons(job?.running === true),
  );
}

/** @type {Section} */
export function Fallback({ state: { fallback, route } }) {
  return h(
    React.Fragment,
    null,
    h(Switch, { name: 'fallback.search', action: 'allowSearchFallback', ...fallback.search }),
    h(Switch, { name: 'fallback.fetch', action: 'allowFetchFallback', ...fallback.fetch, route }),
  );
}

/**
 * With `route`, it works only on the plugin's fetch route, and asks to set that.
 * @param {Permission & {name: 'reader.use' | `fallback.${'search' | 'fetch'}`, action: string, route?: CardState['route']}} props
 */
function Switch({ name, action, allowed, offered, route }) {
  const task = useTask();
  const [isAsking, setAsking] = React.useState(false);
  const needsRoute = route !== undefined && route.live.fetch !== FETCH_ID;
  const toggle = (/** @type {boolean} */ isOn) => (isOn && needsRoute ? setAsking(true) : task.run(action, { allowed: isOn }));
  const look = { disabled: task.busy || (!offered && !allowed), help: t(offered ? `${name}.help` : 'permission.absent') };
  return h(
    React.Fragment,
    null,
    checkbox(t(name), allowed, toggle, look),
    problem(task),
    isAsking &&
      route &&
      h(ConfirmRoute, {
        live: route.live,
        wanted: { ...route.wanted, fetch: FETCH_ID },
        onConfirm: () => task.run(action, { allowed: true, confirmed: true }),
        onClose: () => setAsking(false),
      }),
  );
}
