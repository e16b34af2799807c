// The engine table: see what works on this network, and switch to it.

import { useAnswer, useTask } from './api.js';
import { button, checkbox, h, note, problem, React, row, t, translated, ui } from './kit.js';

// Apply switches off the unselected engines of this category only.
const GENERAL = 'general';
// The tabs of SearXNG's own page. It has some thirty more categories, most of them subdivisions.
const TABS = [GENERAL, 'news', 'science', 'it', 'images', 'videos', 'music', 'map', 'files', 'social media'];
const OTHER = 'other';

/** @type {Section} */
export function Engines({ state: { job, options } }) {
  const [probe, apply] = [useTask(), useTask()];
  const { result, error } = useAnswer('engines', `${apply.done} ${options.external} ${options.baseURL}`);
  const [category, setCategory] = React.useState(GENERAL);
  const [picked, setPicked] = React.useState(/** @type {string[] | undefined} */ (undefined));
  /** @type {Engine[]} */
  const engines = result?.engines ?? [];
  const probed = probe.result ?? result?.lastProbe;
  /** @type {Map<string, Score>} */
  const scores = new Map(probed?.engines.map((/** @type {Score} */ score) => [score.name, score]));
  /** @type {string[]} */
  const recommended = probed?.recommended ?? [];
  const isFixed = (/** @type {Engine} */ engine) => engine.enabled && !engine.categories.includes(GENERAL);
  const chosen = picked ?? engines.filter((engine) => engine.enabled && !isFixed(engine)).map(({ name }) => name);
  const pick = (/** @type {string[]} */ names) => {
    setPicked(names);
    apply.reset();
  };
  const disabled = probe.busy || apply.busy || job?.running === true;
  if (!result) return problem(error) ?? note(t('loading'));

  const categories = [...TABS, OTHER].filter((name) => engines.some((engine) => isUnder(name, engine)));
  const current = categories.includes(category) ? category : categories[0];
  const tab = (/** @type {string} */ name) =>
    h(ui.Pill, { active: name === current, 'aria-pressed': name === current, onClick: () => setCategory(name) }, translated(`category.${name}`));
  const rank = (/** @type {Engine} */ engine) => scores.get(engine.name)?.score ?? (engine.enabled ? -1 : -2);
  const listed = engines.filter((engine) => isUnder(current, engine)).toSorted((one, other) => rank(other) - rank(one));
  const line = (/** @type {Engine} */ engine) => {
    const { name } = engine;
    const toggle = (/** @type {boolean} */ isOn) => pick(isOn ? [...chosen, name] : chosen.filter((other) => other !== name));
    const box = checkbox(name, isFixed(engine) || chosen.includes(name), toggle, disabled || isFixed(engine));
    const badge = recommended.includes(name) && h('span', { className: 'sxb-badge' }, t('engines.recommended'));
    const score = scores.get(name);
    const cells = [row(box, badge), score?.score, score ? outcome(score) : translated(`engines.${engine.state}`)];
    return h('tr', { key: name }, ...cells.map((cell) => h('td', null, cell)));
  };
  const heads = [t('engines.name'), t('engines.score'), t('engines.outcome')].map((text) => h('th', { scope: 'col' }, text));
  const runProbe = async (/** @type {boolean} */ all) => {
    const found = await probe.run('probe', { all });
    if (found?.result.recommended.length > 0) pick(found?.result.recommended);
  };

  return h(
    React.Fragment,
    null,
    row(
      button(t('engines.probe'), () => runProbe(false), { disabled }),
      button(t('engines.all'), () => runProbe(true), { disabled }),
      button(t('engines.apply'), () => apply.run('apply', { names: chosen }), { primary: true, disabled: disabled || chosen.length === 0 || !result.editable }),
      note(apply.done ? t('engines.applied') : t('engines.chosen', { count: chosen.length })),
    ),
    job?.running && job.kind === 'probe' && h('progress', job.total ? { value: job.done, max: job.total } : null),
    problem(probe.error ?? apply.error),
    h('div', { className: 'sxb-row sxb-tabs' }, ...categories.map(tab)),
    h('div', { className: 'sxb-table' }, h('table', null, h('thead', null, h('tr', null, ...heads)), h('tbody', null, listed.map(line)))),
    note(t(result.editable ? 'engines.help' : 'engines.external')),
  );
}

/**
 * @param {string} tab
 * @param {Engine} engine
 */
function isUnder(tab, { categories }) {
  return tab === OTHER ? !categories.some((name) => TABS.includes(name)) : categories.includes(tab);
}

/** @param {Score} score */
function outcome({ verdict, error, results, ms }) {
  if (verdict === 'good' && ms !== undefined) return t('engines.found', { results, ms });
  return [translated(`verdict.${verdict}`) ?? verdict, error].filter(Boolean).join(' · ');
}
