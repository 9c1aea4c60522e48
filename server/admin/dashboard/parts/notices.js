// Asks before an action, and tells how it went.
import { h } from '../base/dom.js';
import { capital } from '../base/format.js';
import { refreshNow } from '../base/live.js';

const TOAST_MS = { good: 5000, bad: 12000 };

function toast(tone, message) {
  const element = h(`div.toast.${tone}`, message);
  document.getElementById('toasts').replaceChildren(element);
  setTimeout(() => element.remove(), TOAST_MS[tone]);
}

// Resolves to whether the user agreed. Focus starts on Cancel. fields goes above the buttons.
export function confirmed({ title, text, fields, verb, tone = 'primary' }) {
  const dialog = h('dialog', { 'aria-labelledby': 'question' },
    h('h2', { id: 'question' }, title),
    h('p', text),
    fields,
    h('div.actions',
      h('button.button', { autofocus: true, onclick: () => dialog.close() }, 'Cancel'),
      h(`button.button.${tone}`, { onclick: () => dialog.close('yes') }, verb)));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === 'yes');
    };
  });
}

const busy = new WeakSet();

// Makes a click handler that runs action once at a time, and shows the message that it returns.
export function act(action) {
  return async ({ currentTarget: control }) => {
    if (busy.has(control)) return;
    busy.add(control);
    control.setAttribute('aria-busy', 'true');
    try {
      const message = await action();
      if (message) toast('good', message);
    } catch (error) {
      toast('bad', capital(error.message));
    }
    busy.delete(control);
    control.removeAttribute('aria-busy');
    refreshNow();
  };
}
