// Calls the JSON API. The token stays in this tab and travels only in a header. Addresses are
// relative, so a proxy may serve the dashboard under any path.

const TOKEN_KEY = `webhook-receiver token ${location.pathname}`;

export class ApiError extends Error {
  // status is 0 when the receiver gave no answer.
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export const isSignedIn = () => sessionStorage.getItem(TOKEN_KEY) !== null;

export function signOut(reason) {
  sessionStorage.removeItem(TOKEN_KEY);
  dispatchEvent(new CustomEvent('signedout', { detail: reason }));
}

// A header holds bytes, not characters.
const asBytes = (text) => String.fromCharCode(...new TextEncoder().encode(text));

export const silence = () => new ApiError(0, 'The receiver does not answer.');

let connection = new AbortController();

// Fails the calls that are under way, since a broken connection may never end them.
export function giveUp() {
  connection.abort();
  connection = new AbortController();
}

// form is how to read the answer: 'json', 'arrayBuffer' or 'blob'.
async function send(path, { form = 'json', signal, ...options }, token) {
  const headers = { Authorization: `Bearer ${asBytes(token)}`, 'X-Requested-With': 'dashboard' };
  const ended = AbortSignal.any([connection.signal, signal].filter(Boolean));
  const fail = () => { throw silence(); };
  const response = await fetch(`api/${path}`, { ...options, headers, signal: ended }).catch(fail);
  if (response.ok) return response[form]().catch(fail);
  const answer = await response.json().catch(() => null);
  if (answer?.error) throw new ApiError(response.status, answer.error);
  throw new ApiError(0, `A proxy answered ${response.status} in place of the receiver.`);
}

async function call(path, options) {
  try {
    const answer = await send(path, options, sessionStorage.getItem(TOKEN_KEY) ?? '');
    options.signal?.throwIfAborted();
    return answer;
  } catch (error) {
    if (error.status === 401 && isSignedIn()) signOut('The token has changed. Sign in again.');
    throw error;
  }
}

export async function signIn(token) {
  await send('problems', {}, token);
  sessionStorage.setItem(TOKEN_KEY, token);
}

export function withQuery(path, parameters = {}) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value));
  return query.size ? `${path}?${query}` : path;
}

export const get = (path, parameters, signal) => call(withQuery(path, parameters), { signal });

export async function bytes(path, parameters, signal) {
  return new Uint8Array(await call(withQuery(path, parameters), { form: 'arrayBuffer', signal }));
}

export function post(path, parameters, signal, form = 'json') {
  return call(path, { method: 'POST', body: JSON.stringify(parameters), signal, form });
}
