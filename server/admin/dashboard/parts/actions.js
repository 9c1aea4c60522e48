// What the buttons do to events and endpoints. Each returns a message, or nothing if cancelled.
import * as api from '../base/api.js';
import { capital, number, plural } from '../base/format.js';
import { confirmed } from './notices.js';

const CHANGES = {
  replay: { done: 'Replayed', text: 'The hook runs again from attempt 1, in order of arrival.' },
  delete: {
    done: 'Deleted',
    tone: 'danger',
    text: 'Bodies and hook output go for good, and a hook that has not run never will. Duplicates stay blocked.',
  },
};

// requests is a list of [endpoint, parameters].
async function apply(change, requests) {
  const total = { changed: 0, running: 0, missing: 0 };
  for (const [endpoint, parameters] of requests) {
    const outcome = await api.post(`endpoints/${endpoint}/${change}`, parameters);
    for (const name of Object.keys(total)) total[name] += outcome[name];
  }
  const message = [
    `${CHANGES[change].done} ${plural(total.changed, 'event')}.`,
    total.running && `Left alone while running: ${number(total.running)}.`,
    total.missing && `No longer there: ${number(total.missing)}.`,
  ].filter(Boolean).join(' ');
  if (!total.changed) throw new Error(message);
  return message;
}

const ask = (change, what) => confirmed({ ...CHANGES[change], title: `${capital(change)} ${what}?`, verb: capital(change) });

// Only the replay of one event that has not succeeded needs no second thought.
export async function changeEvents(change, events) {
  const isHarmless = change === 'replay' && events.length === 1 && events[0].state !== 'done';
  if (!isHarmless && !await ask(change, plural(events.length, 'event'))) return null;
  const groups = [...Map.groupBy(events, ({ endpoint }) => endpoint)];
  return apply(change, groups.map(([endpoint, group]) => [endpoint, { tokens: group.map(({ token }) => token) }]));
}

// endpoints are entries of the API's status.
export async function changeState(change, state, endpoints) {
  const count = endpoints.reduce((total, endpoint) => total + endpoint[state], 0);
  const names = endpoints.map(({ endpoint }) => endpoint);
  if (!await ask(change, `${plural(count, `${state} event`)} of ${names.join(', ')}`)) return null;
  return apply(change, names.map((name) => [name, { state }]));
}

export async function setPaused(endpoint, paused) {
  await api.post(`endpoints/${endpoint}/${paused ? 'pause' : 'resume'}`, {});
  return paused ? `Paused ${endpoint}. Deliveries are still accepted, and wait.` : `Resumed ${endpoint}.`;
}
