// The table of engines, with its filter. It is one stop for Tab; the arrow keys move inside it.

import { monthsUse } from './engine-keys.js';
import { causeText } from './health.js';
import { checkbox, clock, day, h, input, note, React, row, select, t, translated, withWholeDates } from './kit.js';

// The tabs of SearXNG's own page. It has some thirty more categories, most of them subdivisions.
const CATEGORIES = ['general', 'news', 'science', 'it', 'images', 'videos', 'music', 'map', 'files', 'social media'];
const OTHER = 'other';
/** @type {Record<string, number>} */
const MOVES = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10 };

/**
 * @param {object} props
 * @param {Engine[]} props.engines
 * @param {Probe} [props.probe]
 * @param {(engine: Engine) => boolean} props.isTicked
 * @param {(tick: [string, boolean]) => void} props.onTick
 * @param {boolean} props.disabled
 */
export function EngineTable({ engines, probe, isTicked, onTick, disabled }) {
  const [category, setCategory] = React.useState(CATEGORIES[0]);
  const [filter, setFilter] = React.useState('');
  const [focused, setFocused] = React.useState('');
  const scores = new Map(probe?.engines.map((score) => [score.name, score]));
  const categories = [...CATEGORIES, OTHER].filter((name) => engines.some((engine) => isUnder(name, engine)));
  const current = categories.includes(category) ? category : categories[0];
  const wanted = filter.trim().toLowerCase();
  const points = (/** @type {Engine} */ { name }) => scores.get(name)?.score ?? -1;
  const shown = engines
    .filter((engine) => (wanted ? engine.name.toLowerCase().includes(wanted) : isUnder(current, engine)))
    .toSorted((one, other) => Number(other.enabled) - Number(one.enabled) || points(other) - points(one));
  const tabStop = shown.find(({ name }) => name === focused) ?? shown[0];

  const line = (/** @type {Engine} */ engine) => {
    const { name } = engine;
    const look = { disabled, tabIndex: engine === tabStop ? 0 : -1, onFocus: () => setFocused(name) };
    const box = checkbox(name, isTicked(engine), (isOn) => onTick([name, isOn]), look);
    const badge = probe?.recommended.includes(name) && h('span', { className: 'sxb-badge' }, t('engines.recommended'));
    const cells = [row(box, badge), scores.get(name)?.score, h('span', null, ...withWholeDates(condition(engine, scores.get(name))))];
    return h('tr', { key: name }, ...cells.map((cell) => h('td', null, cell)));
  };
  const heads = [t('engines.name'), t('engines.score'), t('engines.outcome')].map((text) => h('th', { scope: 'col' }, text));
  const choices = categories.map((name) => [name, translated(`category.${name}`) ?? name]);
  const table = h('table', null, h('thead', null, h('tr', null, ...heads)), h('tbody', { onKeyDown: moveFocus }, shown.map(line)));
  return h(
    React.Fragment,
    null,
    row(
      select(current, setCategory, choices, { 'aria-label': t('engines.category'), disabled: wanted !== '' }),
      input(filter, setFilter, { placeholder: t('engines.filter'), 'aria-label': t('engines.filter') }),
    ),
    shown.length > 0 ? h('div', { className: 'sxb-table' }, table) : note(t('engines.unmatched')),
  );
}

/** @param {import('react').KeyboardEvent<HTMLElement>} event */
function moveFocus(event) {
  if (!(event.key in MOVES)) return;
  event.preventDefault();
  const boxes = [...event.currentTarget.querySelectorAll('input')];
  const next = boxes.findIndex((box) => box === event.target) + MOVES[event.key];
  boxes[Math.min(Math.max(next, 0), boxes.length - 1)].focus();
}

/**
 * @param {string} category
 * @param {Engine} engine
 */
function isUnder(category, { categories }) {
  return category === OTHER ? !categories.some((name) => CATEGORIES.includes(name)) : categories.includes(category);
}

/**
 * @param {Engine} engine
 * @param {Score | undefined} score
 */
function condition(engine, score) {
  const chosen = engine.chosen && t('engines.chosen');
  const tested = engine.testedAt && t('engines.tested', { date: day(engine.testedAt) });
  const use = engine.key?.set && monthsUse(engine.key);
  return [chosen, ...findings(engine, score), patience(engine), use, tested].filter(Boolean).join(' · ');
}

/** @param {Engine} engine */
function patience({ restsUntil, allowance }) {
  if (restsUntil) return t('engines.until', { time: clock(restsUntil) });
  return allowance !== undefined && t(allowance > 0 ? 'engines.allowance' : 'engines.spared', { allowance });
}

/**
 * What searches see now counts for more than a probe, which may be old.
 * @param {Engine} engine
 * @param {Score | undefined} score
 */
function findings({ health, cause, reserve, chosen, state }, score) {
  if (health === 'resting' || health === 'failing') return [t(`engines.${health}`), causeText(cause)];
  if (reserve && !chosen) return [t('engines.reserve')];
  if (score?.verdict === 'good' && score.ms !== undefined) return [t('engines.found', { results: score.results, ms: score.ms })];
  if (score) return [translated(`verdict.${score.verdict}`), causeText(score.cause)];
  return [health === 'good' ? t('engines.working') : translated(`engines.${state}`)];
}
