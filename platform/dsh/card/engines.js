// The engines: see what works on this network, and switch to it.

import { perform, useAnswer } from './api.js';
import { EngineTable } from './engine-table.js';
import { reveal } from './focus.js';
import { button, h, note, React, row, t, warningsOf } from './kit.js';
import { problem, warnings } from './problem.js';

/** The warnings that this section has boxes of its own for. */
const TOLD_HERE = new Set(['engines_overruled', 'no_engine_answered']);

/** @type {Section} */
export function Engines({ state }) {
  const { job, options, status, version } = state;
  const answer = useAnswer('engines', version);
  // Only the ticks that were changed, so that a change made elsewhere shows at once.
  const [ticks, setTicks] = React.useState(/** @type {Map<string, boolean>} */ (new Map()));
  if (!answer.result) return problem(answer) ?? note(t('loading'));

  /** @type {{engines: Engine[], lastProbe?: Probe, editable: boolean, automatic?: boolean}} */
  const { engines: listed, lastProbe, editable, automatic } = answer.result;
  const engines = listed.map((engine) => asItServes(engine, status.engines));
  const isTicked = (/** @type {Engine} */ engine) => ticks.get(engine.name) ?? engine.enabled;
  const changed = engines.filter((engine) => isTicked(engine) !== engine.enabled);
  const web = engines.filter(isWeb);
  const hasWeb = web.some(isTicked);
  const disabled = job?.running === true;
  const own = job?.kind === 'probe' || job?.kind === 'apply' ? job : undefined;

  const tick = (/** @type {[string, boolean][]} */ more) => {
    setTicks((before) => new Map([...before, ...more]));
    if (own?.kind === 'apply') void perform('dismissOutcome');
  };
  const select = (/** @type {string[]} */ names) => tick(web.map(({ name }) => [name, names.includes(name)]));
  const probe = async (/** @type {boolean} */ all) => {
    const { result } = await perform('probe', { all });
    if (editable && result?.recommended.length > 0) select(result.recommended);
  };
  const apply = async () => {
    const names = engines.filter((engine) => isTicked(engine) && (isWeb(engine) || !engine.enabled)).map(({ name }) => name);
    const off = changed.filter(({ enabled }) => enabled).map(({ name }) => `${name}=off`);
    const { error } = await perform('apply', { names: [...names, ...off] });
    if (!error) setTicks(new Map());
  };
  const isApplied = own?.kind === 'apply' && !own.running && !own.error;

  return h(
    React.Fragment,
    null,
    options.engines.length > 0 && override(options.engines, disabled),
    row(
      button(t('engines.probe'), () => probe(false), { disabled }),
      button(t('engines.all'), () => probe(true), { disabled }),
      own?.running && own.cancellable && button(t('cancel'), () => perform('cancel')),
    ),
    own?.running && h('progress', { 'aria-label': t('step.other'), value: own.done, max: own.total }),
    own?.cancelled && note(t('engines.cancelled')),
    !own?.running && lastProbe && probeSummary(lastProbe, editable, select),
    problem({ error: own?.error, retry: own?.kind === 'apply' ? apply : () => probe(false), besides: ['probe_engines'] }),
    warnings(warningsOf(state, ['probe', 'apply']).filter(({ code }) => !TOLD_HERE.has(code))),
    automatic && note(t('engines.automatic')),
    h(EngineTable, { engines, probe: lastProbe, isTicked, disabled: disabled || !editable, onTick: (/** @type {[string, boolean]} */ one) => tick([one]) }),
    note(t('engines.counts', counts(engines, status.engines))),
    editable &&
      row(
        button(t('engines.apply'), apply, { primary: true, disabled: disabled || !hasWeb || changed.length === 0 }),
        changed.length > 0 && !isApplied && button(t('discard'), () => setTicks(new Map())),
        isApplied ? note(t('engines.applied')) : changed.length > 0 && note(hasWeb ? t('engines.changes', { count: changed.length }) : t('engines.needed')),
      ),
    note(t(editable ? 'engines.help' : 'engines.external')),
  );
}

/**
 * With its health of this moment. One that was chosen by test serves, whatever the settings say.
 * @param {Engine} engine
 * @param {Health[]} health
 * @returns {Engine}
 */
function asItServes(engine, health) {
  const { name, categories, enabled, state } = engine;
  const now = health.find((one) => one.name === name) ?? engine;
  return { ...now, categories, state, enabled: enabled || now.chosen === true };
}

/**
 * Those in use are the ticked ones and any that stand in for them. Each is counted once.
 * @param {Engine[]} engines
 * @param {Health[]} asked
 */
function counts(engines, asked) {
  const used = engines.filter(({ name, enabled }) => enabled || asked.some((one) => one.name === name));
  const [good, failing, resting] = ['good', 'failing', 'resting'].map((wanted) => used.filter(({ health }) => health === wanted).length);
  return { used: used.length, all: engines.length, good, failing, resting, untried: used.length - good - failing - resting };
}

/**
 * Currency and translation engines are in General too, but find no pages.
 * @param {Engine} engine
 */
function isWeb({ categories }) {
  return categories.includes('general') && !categories.includes('currency') && !categories.includes('translate');
}

/**
 * The option that searches follow instead of the table.
 * @param {string[]} names
 * @param {boolean} disabled
 */
function override(names, disabled) {
  const clear = button(t('engines.clear'), () => perform('save', { options: { engines: '' } }), { disabled });
  return h('div', { className: 'sxb-warning sxb-stack' }, h('p', null, t('engines.only', { engines: names.join(t('comma')) })), row(clear));
}

/**
 * @param {Probe} probe
 * @param {boolean} editable
 * @param {(names: string[]) => void} select
 */
function probeSummary({ engines, recommended }, editable, select) {
  if (recommended.length > 0) {
    const good = engines.filter(({ verdict }) => verdict === 'good').length;
    return row(note(t('engines.probed', { good, all: engines.length })), editable && button(t('engines.select'), () => select(recommended)));
  }
  const proxy = editable && row(button(t('way.set_proxy'), () => reveal('proxy')));
  return h('div', { className: 'sxb-warning sxb-stack' }, h('p', null, t('engines.none', { all: engines.length })), proxy);
}
