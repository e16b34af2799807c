// Talks to the plugin's host side.

import { React, t } from './kit.js';

const BUSY_POLL_MS = 400;
const IDLE_POLL_MS = 2500;
const changes = new EventTarget();

/**
 * @param {string} action
 * @param {object} [input]
 * @returns {Promise<{result?: any, error?: Problem}>}
 */
export async function ask(action, input) {
  try {
    const request = { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify({ action, ...input }) };
    return await (await fetch('/searxng-bootstrap/api', request)).json();
  } catch {
    return { error: { code: 'offline', message: t('offline'), hint: '' } };
  }
}

/** The host's state, kept fresh while the card is shown. */
export function useCardState() {
  const [seen, setSeen] = React.useState(/** @type {{state?: CardState, error?: Problem}} */ ({}));
  React.useEffect(() => {
    let timer = 0;
    let latest = 0;
    const look = async () => {
      const turn = ++latest;
      clearTimeout(timer);
      const { result, error } = await ask('state');
      if (turn !== latest) return;
      setSeen(({ state }) => ({ state: result ?? state, error }));
      timer = window.setTimeout(look, result?.job?.running ? BUSY_POLL_MS : IDLE_POLL_MS);
    };
    changes.addEventListener('change', look);
    void look();
    return () => {
      latest++;
      clearTimeout(timer);
      changes.removeEventListener('change', look);
    };
  }, []);
  return seen;
}

/** One request at a time, with its outcome. `run` gives nothing if it failed. */
export function useTask() {
  const [task, setTask] = React.useState(/** @type {{busy?: boolean, done?: boolean, result?: any, error?: Problem}} */ ({}));
  const run = async (/** @type {string} */ action, /** @type {object} */ input = {}) => {
    setTask({ busy: true });
    const changed = () => changes.dispatchEvent(new Event('change'));
    const soon = setTimeout(changed, BUSY_POLL_MS / 4);
    const outcome = await ask(action, input);
    clearTimeout(soon);
    setTask({ ...outcome, done: !outcome.error });
    changed();
    return outcome.error ? undefined : outcome;
  };
  return { ...task, busy: task.busy === true, run, reset: () => setTask({}) };
}

/**
 * The answer to a reading action, asked again whenever `version` changes.
 * @param {string} action
 * @param {unknown} [version]
 */
export function useAnswer(action, version) {
  const [answer, setAnswer] = React.useState(/** @type {{result?: any, error?: Problem}} */ ({}));
  React.useEffect(() => {
    let isWanted = true;
    void ask(action).then((found) => isWanted && setAnswer(found));
    return () => {
      isWanted = false;
    };
  }, [action, version]);
  return answer;
}
