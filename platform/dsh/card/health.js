// Which engines work, fail or rest, and why, in the card's language.

import { clock, day, h, note, t, translated } from './kit.js';

/** @param {string | undefined} cause */
export function causeText(cause) {
  return translated(`reason.${cause}`);
}

/** @param {Health[]} engines */
export function withCauses(engines) {
  const describe = (/** @type {Health} */ { name, cause, restsUntil }) => {
    const reason = causeText(cause);
    const engine = reason ? t('reason.of', { name, reason }) : name;
    return restsUntil ? t('reason.until', { engine, time: clock(restsUntil) }) : engine;
  };
  return engines.map(describe).join(t('comma'));
}

/**
 * Says nothing of engines that no search or test has asked yet.
 * @param {Health[]} engines
 */
export function healthLines(engines) {
  const group = (/** @type {'good' | 'failing' | 'resting'} */ wanted) => {
    const members = engines.filter(({ health }) => health === wanted);
    return members.length > 0 && t(`health.${wanted}`, { engines: withCauses(members) });
  };
  const groups = [group('good'), group('failing'), group('resting')].filter(Boolean);
  return groups.length > 0 && h('div', null, note(groups.join(' · ')), lastTest(engines));
}

/** @param {Health[]} engines */
function lastTest(engines) {
  const newest = engines.flatMap(({ testedAt }) => testedAt ?? []).toSorted().at(-1);
  if (!newest) return undefined;
  const chosen = engines.filter((engine) => engine.chosen && engine.testedAt).map(({ name }) => name);
  const values = { date: day(newest), engines: chosen.join(t('comma')) };
  return note(t(chosen.length > 0 ? 'health.chosen' : 'health.tested', values));
}
