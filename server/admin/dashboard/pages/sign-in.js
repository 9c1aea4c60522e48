// The page that asks for the token.
import * as api from '../base/api.js';
import { h } from '../base/dom.js';

export function signInPage(reason, signedIn) {
  const fault = h('p.fault', { role: 'alert' }, reason);
  const token = h('input', { id: 'token', type: 'password', required: true, autocomplete: 'current-password' });

  async function onsubmit(event) {
    event.preventDefault();
    try {
      await api.signIn(token.value.trim());
      signedIn();
    } catch (error) {
      fault.textContent = error.status === 401 ? 'That is not the admin token.' : error.message;
      token.select();
    }
  }

  return h('main.sign-in', h('form.panel', { onsubmit },
    h('img', { src: 'logo.svg', alt: '', width: 40, height: 40 }),
    h('h1', 'Sign in to webhook-receiver'),
    h('p.muted', 'The token is the one that ', h('code', 'admin_token_file'), ' or ', h('code', 'admin_token_env'),
      ' names. Only this tab keeps it.'),
    h('label', { for: 'token' }, 'Admin token'),
    token,
    fault,
    h('button.button.primary', 'Sign in')));
}
