// The list of events: filters, search, paging, and actions on many.
import { changeEvents, changeState } from '../parts/actions.js';
import * as api from '../base/api.js';
import { h, update } from '../base/dom.js';
import { fillPage } from '../lists/paging.js';
import { eventTable } from '../lists/event-table.js';
import { ageSelect, endpointSelect, filterBar, offerEndpoints } from '../lists/filters.js';
import { capital, dateAndTime, number, plural } from '../base/format.js';
import { icon } from '../parts/icons.js';
import { keepFresh } from '../base/live.js';
import { act } from '../parts/notices.js';
import { STATES, button, empty, failure, heading, link, select } from '../parts/widgets.js';

function pager({ before, after, ...filters }, { events, newer, older, isPartial }) {
  const turn = (cursor, ...label) => h('a.button', { href: link(['events'], { ...filters, ...cursor }) }, label);
  const isUnfinished = isPartial && !after;
  return h('nav.pager', { 'aria-label': 'Pages' },
    h('span.muted', plural(events.length, 'event'),
      isUnfinished && ` back to ${dateAndTime(Number(older) / 1000)}`),
    (before || after) && turn({}, 'Newest'),
    newer && turn({ after: newer }, icon('back'), 'Newer'),
    older && turn({ before: older }, isUnfinished ? 'Search further' : 'Older', icon('forward')));
}

function nothing(query, { isPartial }, endpoints) {
  if (isPartial) return empty('search', 'No match so far', 'Not every event has been searched yet.');
  if (Object.values(query).some(Boolean)) {
    return empty('search', 'No events match', 'A delivery that was turned away is under ',
      h('a', { href: link(['refusals']) }, 'Refusals'), '.');
  }
  return empty('inbox', 'No events yet', 'They appear here as they arrive. To send a test delivery, run ',
    h('code', `webhook-receiver send ${endpoints[0]?.endpoint ?? 'ENDPOINT'}`));
}

// "All" is offered only when the list shows exactly what it would act on.
function stateActions({ endpoint, state, type, search, since }, endpoints) {
  if (!STATES.includes(state) || state === 'running' || type || search || since) return null;
  const affected = endpoints.filter((each) => each[state] && (!endpoint || each.endpoint === endpoint));
  return affected.length > 0 && [
    button(`Delete all ${state}`, 'remove', act(() => changeState('delete', state, affected)), 'bad'),
    state !== 'pending'
      && button(`Replay all ${state}`, 'replay', act(() => changeState('replay', state, affected)), 'primary'),
  ];
}

function pickedActions(picked) {
  const change = (name) => act(async () => {
    const message = await changeEvents(name, [...picked]);
    if (message) picked.clear();
    return message;
  });
  return [
    button(`Delete ${number(picked.size)}`, 'remove', change('delete'), 'bad'),
    button(`Replay ${number(picked.size)}`, 'replay', change('replay'), 'primary'),
  ];
}

function watch({ top, results, menu }, query, signal) {
  const picked = new Set();
  let page;
  let endpoints;

  function draw() {
    const activity = page.isSearching ? 'Searching…' : 'Newest first, updated live.';
    const subtitle = picked.size ? 'The list holds still while events are selected.' : activity;
    update(top, heading('Events', subtitle, picked.size ? pickedActions(picked) : stateActions(query, endpoints)));
    update(results,
      page.events.length ? eventTable(page.events, picked, draw) : nothing(query, page, endpoints),
      (page.events.length > 0 || page.older || page.newer) && pager(query, page));
  }

  update(top, heading('Events', query.search ? 'Searching…' : 'Loading…'));
  keepFresh(signal, async () => {
    if (picked.size) return;
    ({ endpoints } = await api.get('status', {}, signal));
    offerEndpoints(menu, endpoints);
    for await (const loaded of fillPage(query, signal)) {
      if (picked.size) return;
      if (loaded.isSearching && page && !page.isSearching) continue; // a refresh never takes rows away
      page = loaded;
      draw();
    }
  }, (error) => {
    update(top, heading('Events', 'Not up to date.'));
    update(results, failure(error));
  });
}

export function eventsPage(visit) {
  const { search, endpoint, state, type, since } = visit.query;
  const parts = {
    top: h('div.pinned'),
    results: h('div.stack'),
    menu: endpointSelect(endpoint),
  };
  const controls = [
    h('div.search', icon('search'), h('input', {
      type: 'search', name: 'search', value: search, 'aria-label': 'Search',
      placeholder: 'Search bodies, ids and hook output', autocomplete: 'off',
    })),
    parts.menu,
    select('State', 'state', [['', 'Any state'], ...STATES.map((each) => [each, capital(each)])], state),
    h('input', { name: 'type', value: type, 'aria-label': 'Type', placeholder: 'Type, as form.*', size: 1 }),
    ageSelect(since),
  ];
  return [parts.top, filterBar('events', visit, controls, (query, signal) => watch(parts, query, signal)), parts.results];
}
