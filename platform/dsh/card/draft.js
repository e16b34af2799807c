// A form over saved values. Only what was typed is kept here, so a change made elsewhere shows at once.

import { fieldAdvice } from './advice.js';
import { useTask } from './api.js';
import { fieldOf } from './fields.js';
import { button, note, React, row, submit, t } from './kit.js';
import { problem } from './problem.js';

/** @param {Record<string, string>} saved Under the names that errors give as their `option`. */
export function useDraft(saved) {
  const task = useTask();
  const [typed, setTyped] = React.useState(/** @type {Record<string, string>} */ ({}));
  const change = (/** @type {Record<string, string>} */ values) => {
    setTyped(values);
    task.reset();
  };
  const isChanged = Object.keys(typed).length > 0;
  const { error } = task;
  const blamed = error && fieldOf(error);
  const isAtField = blamed !== undefined && blamed in saved;
  return {
    task,
    typed,
    shown: { ...saved, ...typed },
    type: (/** @type {string} */ key) => (/** @type {string} */ value) => change({ ...typed, [key]: value }),
    discard: () => change({}),
    /** @type {(action: string, input: object) => Promise<boolean>} */
    send: async (action, input) => {
      const isDone = (await task.run(action, input)) !== undefined;
      if (isDone) setTyped({});
      return isDone;
    },
    /** What is wrong with that field. */
    fault: (/** @type {string} */ key) => (error && key === blamed ? fieldAdvice(error) : undefined),
    /** A failure that is no field's. */
    failure: isAtField ? undefined : problem({ error }),
    /**
     * @param {boolean} disabled
     * @param {import('react').ReactNode} [more]
     */
    buttons: (disabled, more) =>
      row(
        submit(t('save'), !isChanged || task.busy || disabled),
        isChanged && button(t('discard'), () => change({})),
        more,
        task.done && note(t('saved')),
      ),
  };
}
