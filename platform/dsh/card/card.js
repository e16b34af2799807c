// The settings page, from top to bottom.

import { useCardState } from './api.js';
import { Engines } from './engines.js';
import { Fold, h, note, problem, t } from './kit.js';
import { Authentication, SearchOptions } from './options.js';
import { Fallback, ProcessProxy } from './permissions.js';
import { OutgoingProxy } from './proxy.js';
import { Route } from './route.js';
import { Server } from './server.js';
import { TestSearch } from './search.js';

export function Card() {
  const { state, error } = useCardState();
  return h(
    'section',
    { className: 'sxb sxb-stack', 'aria-label': 'SearXNG' },
    h('link', { rel: 'stylesheet', href: '/searxng-bootstrap/card/card.css' }),
    h('header', null, h('h2', null, 'SearXNG'), note(t('intro'))),
    problem(error),
    ...(state ? sections(state) : []),
  );
}

/** @param {CardState} state */
function sections(state) {
  const { options, status, credential, fallback, processProxy } = state;
  const canSearch = options.external || !['absent', 'preparing'].includes(status.state);
  const onOff = (/** @type {boolean} */ isOn) => t(isOn ? 'on' : 'off');
  const fold = (/** @type {TextKey} */ title, /** @type {string} */ summary, /** @type {Section} */ content) =>
    h(Fold, { title: t(title), summary }, h(content, { state }));
  return [
    h(Server, { state }),
    h(Route, { state }),
    canSearch && h(TestSearch),
    h(
      'div',
      null,
      fold('options', t(`mode.${options.mode}`), SearchOptions),
      canSearch && fold('engines', t('engines.summary'), Engines),
      options.external && fold('auth', onOff(credential.enabled), Authentication),
      canSearch && options.editable && fold('proxy', t('proxy.summary'), OutgoingProxy),
      fold('fallback', onOff(fallback.search.allowed || fallback.fetch.allowed), Fallback),
      fold('process', onOff(processProxy.active), ProcessProxy),
    ),
    ...state.problems.map(problem),
    ...state.warnings.map(note),
  ];
}
