// Asks before an action, runs it once, and tells how it went.
import { h, update } from '../base/dom.js';
import { sentence } from '../base/format.js';
import { refreshNow } from '../base/live.js';
import { viewSignal } from '../base/view.js';
import { withCode } from './widgets.js';

const TOAST_MS = { good: 5000, bad: 12000 };
const DOUBLE_TAP_MS = 500;

function toast(tone, message) {
  const element = h(`div.toast.${tone}`, withCode(message));
  document.getElementById('toasts').replaceChildren(element);
  setTimeout(() => element.remove(), TOAST_MS[tone]);
}

// Shows a question until the user answers or signal aborts, and on a yes calls run. Resolves to what
// that returns, or to null. With fields, a failure keeps the dialog and what was typed in it.
export function ask({ title, text, subjects, fields, verb, tone = 'primary' }, signal, run) {
  if (signal.aborted) return null;
  const fault = h('p.fault', { role: 'alert' });
  const yes = h(`button.button.${tone}`, verb);
  let running = null;

  async function onsubmit(event) {
    event.preventDefault();
    if (running) return;
    yes.ariaBusy = true;
    running = run();
    const error = await running.then(() => null, (thrown) => thrown);
    if (!error || !fields || !dialog.open) {
      dialog.close();
      return;
    }
    running = yes.ariaBusy = null;
    update(fault, withCode(sentence(error.message)));
  }

  const dialog = h('dialog', { 'aria-labelledby': 'question' }, h('form', { onsubmit },
    h('h2', { id: 'question' }, title),
    h('p', text),
    subjects && h('ul', subjects.map((subject) => h('li', subject))),
    fields,
    fault,
    h('div.actions',
      h('button.button', { type: 'button', autofocus: !fields, onclick: () => dialog.close() }, 'Cancel'), yes)));
  document.body.append(dialog);
  dialog.showModal();
  signal.addEventListener('abort', () => dialog.close());
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(running);
    };
  });
}

// Makes a handler that runs action(signal) once at a time, and shows the message that it returns.
// The signal ends when the user leaves the view. Lists learn of the action from the event 'acted'.
export function act(action) {
  return async ({ currentTarget: control }) => {
    if (control.ariaBusy) return;
    control.ariaBusy = true;
    const signal = viewSignal();
    const pause = new Promise((resolve) => { setTimeout(resolve, DOUBLE_TAP_MS); });
    const [tone, message] = await action(signal).then((text) => ['good', text], (error) => ['bad', sentence(error.message)]);
    if (message) {
      toast(tone, message);
      dispatchEvent(new Event('acted'));
      refreshNow();
      await pause;
    }
    control.ariaBusy = null;
  };
}

let wasOnButton = false;

// The second half of a double click, or a key that is held down, would meet whatever the first has
// changed, brought there or uncovered: another button, or a row that lay under a dialog.
function ignoreRepeat(event) {
  const isOnButton = Boolean(event.target.closest?.('button'));
  const isRepeat = event.detail > 1 || (event.repeat && event.key === 'Enter');
  if (!isRepeat) wasOnButton = isOnButton;
  if (!isRepeat || !(isOnButton || wasOnButton)) return;
  event.preventDefault();
  event.stopPropagation();
}

for (const name of ['mousedown', 'click', 'keydown']) addEventListener(name, ignoreRepeat, { capture: true });
