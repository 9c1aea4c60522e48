// What the buttons do to events and endpoints. Each returns a message, or null if it was cancelled.
import * as api from '../base/api.js';
import { h, save } from '../base/dom.js';
import { asFileName, brief, capital, number, plural, some } from '../base/format.js';
import { ask } from './notices.js';
import { select } from './widgets.js';

const AT_ONCE = 1000; // the API's limit
const NAMED_EVENTS = 5;

const CHANGES = {
  replay: { done: 'Replayed', text: 'The hook runs again from attempt 1, in order of arrival.' },
  delete: {
    done: 'Deleted',
    tone: 'danger',
    text: 'Bodies and hook output go for good, and a hook that has not run never will. Duplicates stay blocked.',
  },
};

const LEFT_ALONE = {
  outdated: 'Changed meanwhile, and left alone',
  running: 'Left alone while running',
  missing: 'No longer there',
};

// A request that got no answer may still have arrived.
export function command(path, parameters = {}) {
  return api.post(path, parameters).catch((error) => {
    throw error.status ? error : new Error(`${error.message} Whether it has acted is not known.`);
  });
}

// With each event goes its version, so the store changes only what is still as the page knew it.
async function apply(change, events) {
  const total = { changed: 0, outdated: 0, running: 0, missing: 0 };
  const report = () => [`${CHANGES[change].done} ${plural(total.changed, 'event')}.`,
    ...Object.keys(LEFT_ALONE).filter((name) => total[name]).map((name) => `${LEFT_ALONE[name]}: ${number(total[name])}.`),
  ].join(' ');
  const oldestFirst = events.toSorted((a, b) => a.position - b.position);
  for (const [endpoint, group] of Map.groupBy(oldestFirst, (event) => event.endpoint)) {
    while (group.length) {
      const batch = group.splice(0, AT_ONCE);
      const outcome = await command(`endpoints/${endpoint}/${change}`,
        { tokens: batch.map(({ token }) => token), versions: batch.map(({ version }) => version) },
      ).catch((error) => { throw total.changed ? new Error(`${report()} Then: ${error.message}`) : error; });
      for (const name of Object.keys(total)) total[name] += outcome[name];
    }
  }
  if (!total.changed) throw new Error(report());
  return report();
}

function askAndApply(change, events, noun, signal) {
  const endpoints = [...new Set(events.map(({ endpoint }) => endpoint))];
  const subjects = events.slice(0, NAMED_EVENTS).map(({ id, type, writer }) => (
    [h('bdi', brief(writer ?? type)), h('bdi.mono.muted', brief(id))]));
  if (events.length > NAMED_EVENTS) subjects.push(`and ${number(events.length - NAMED_EVENTS)} more`);
  const title = `${capital(change)} ${plural(events.length, noun)} of ${some(endpoints)}?`;
  return ask({ ...CHANGES[change], title, subjects, verb: capital(change) }, signal, () => apply(change, events));
}

// Only the replay of one event that has not succeeded needs no second thought.
export async function changeEvents(change, events, signal) {
  const isHarmless = change === 'replay' && events.length === 1 && events[0].state !== 'done';
  return isHarmless ? apply(change, events) : askAndApply(change, events, 'event', signal);
}

// Finds the events first, so that the question counts the very ones that a yes will change.
export async function changeAll(change, filters, signal) {
  const events = [];
  let before;
  do {
    const found = await api.post('events/search', { ...filters, before, limit: AT_ONCE }, signal)
      .catch((error) => { if (!signal.aborted) throw error; });
    if (!found) return null;
    events.push(...found.events);
    before = found.next;
  } while (before);
  if (!events.length) throw new Error(`No such events are ${filters.state} any more.`);
  return askAndApply(change, events, `${filters.state} event`, signal);
}

export async function exportEvents(filters, name, signal) {
  const formats = [['csv', 'Form submissions, for a spreadsheet (CSV)'], ['jsonl', 'Whole events (JSON Lines)']];
  const format = select('Format', 'format', formats, 'csv');
  const text = 'The file has all the events that fit the filters, on every page, oldest first.';
  return ask({ title: 'Export these events?', text, fields: h('label', 'Format', format), verb: 'Export' }, signal, async () => {
    const file = `${asFileName(name)}.${format.value}`;
    save(file, await api.post('events/export', { ...filters, format: format.value }, null, 'blob'));
    return `Exported ${file}.`;
  });
}

export async function setPaused(endpoint, paused) {
  await command(`endpoints/${endpoint}/${paused ? 'pause' : 'resume'}`);
  return paused ? `Paused ${endpoint}. Deliveries are still accepted, and wait.` : `Resumed ${endpoint}.`;
}
