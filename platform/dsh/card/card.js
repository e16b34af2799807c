// The settings page, from top to bottom.

import { perform, useCardState } from './api.js';
import { Authentication } from './authentication.js';
import { Downloads, sourceKind } from './downloads.js';
import { EngineKeys } from './engine-keys.js';
import { Engines } from './engines.js';
import { Fold, useFocusKeeper } from './focus.js';
import { canSearch, h, note, React, t } from './kit.js';
import { SearchOptions } from './options.js';
import { Fallback, Reader } from './permissions.js';
import { problem, warnings } from './problem.js';
import { ProcessProxy } from './process-proxy.js';
import { OutgoingProxy, proxyGist } from './proxy.js';
import { Route } from './route.js';
import { TestSearch } from './search.js';
import { Server } from './server.js';

export function Card() {
  const { state, error } = useCardState();
  return h(
    'section',
    { ref: useFocusKeeper(), className: 'sxb sxb-stack', 'aria-label': 'SearXNG', tabIndex: -1 },
    h('link', { rel: 'stylesheet', href: '/searxng-bootstrap/card/card.css' }),
    h('header', null, h('h2', null, 'SearXNG'), note(t('intro'))),
    problem({ error }),
    // A state that could not be renewed is hidden, not removed, so that what was typed is kept.
    state && h('div', { className: 'sxb-stack', hidden: error !== undefined }, h(Sections, { state })),
  );
}

/** @type {Section} */
function Sections({ state }) {
  const [isEndpointUnsaved, onEndpointDraft] = React.useState(false);
  const { status, options, credential, reader, fallback, processProxy } = state;
  const hasEngines = canSearch(state);
  const onOff = (/** @type {boolean} */ isOn) => t(isOn ? 'on' : 'off');
  const keyed = status.engines.filter(({ key }) => key?.set).map(({ name }) => name);
  /** @type {(name: FoldName, gist: string, content: unknown, more?: object) => import('react').ReactNode} */
  const fold = (name, gist, content, more) => h(Fold, { name, gist }, h(content, { state, ...more }));
  return h(
    React.Fragment,
    null,
    h(Server, { state }),
    h('div', { className: 'sxb-stack' }, ...state.problems.map((error) => problem({ error }))),
    warnings(state.warnings, () => perform('dismissWarnings')),
    h(Route, { state }),
    hasEngines && h(TestSearch, { state }),
    h(
      'div',
      null,
      fold('options', t(`mode.${options.mode}`), SearchOptions, { onEndpointDraft }),
      hasEngines && fold('engines', t('engines.summary'), Engines),
      hasEngines && !options.external && fold('keys', keyed.join(t('comma')) || t('keys.none'), EngineKeys),
      options.external && fold('auth', onOff(credential.enabled), Authentication, { isEndpointUnsaved }),
      hasEngines && options.editable && fold('proxy', proxyGist(status.proxy), OutgoingProxy),
      !options.external && fold('downloads', options.autoUpdate ? t('downloads.auto') : t(`source.${sourceKind(options)}`), Downloads),
      (reader.offered || reader.allowed) && fold('reader', onOff(reader.allowed && reader.offered), Reader),
      fold('fallback', onOff(fallback.search.allowed || fallback.fetch.allowed), Fallback),
      fold('process', onOff(processProxy.active), ProcessProxy),
    ),
  );
}
