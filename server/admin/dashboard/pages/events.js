// The list of events: filters, search, and actions on all that they find.
import * as api from '../base/api.js';
import { h } from '../base/dom.js';
import { capital } from '../base/format.js';
import { eventTable } from '../lists/event-table.js';
import { endpointMenu, filterBar, periodFields, periodOf, searchField } from '../lists/filters.js';
import { listParts, showList } from '../lists/live-list.js';
import { changeAll, exportEvents } from '../parts/actions.js';
import { act } from '../parts/notices.js';
import { STATES, banner, button, empty, link, select, withCode } from '../parts/widgets.js';

function nothing(query, { isPartial, endpoints }) {
  if (isPartial) return empty('search', 'No match so far', 'Not every event has been searched yet.');
  if (Object.values(query).some(Boolean)) {
    return empty('search', 'No events match', 'A delivery that was turned away is under ',
      h('a', { href: link(['rejected']) }, 'Rejected'), '.');
  }
  return empty('inbox', 'No events yet', 'They appear here as they arrive. To send a test delivery, run ',
    h('code', `webhook-receiver send ${endpoints[0]?.endpoint ?? 'ENDPOINT'}`));
}

function spoolNote({ endpoint }) {
  return banner('warn', 'Some events are not listed yet',
    'They were accepted, and wait in the spool until Redis has room for them. No search, export or action here reaches them. ',
    h('a', { href: link(['overview'], { endpoint: endpoint?.split(',')[0] }) }, 'The overview'), ' counts them.');
}

function actions(query, filters) {
  const { endpoint, state, from, to } = query;
  const canChange = STATES.includes(state) && state !== 'running';
  const all = filters.type || filters.search || filters.since || filters.until ? 'all found' : `all ${state}`;
  const change = (name) => act((signal) => changeAll(name, filters, signal));
  const file = [endpoint, 'events', from, to].filter(Boolean).join(' ');
  return [
    button('Export', 'download', act((signal) => exportEvents(filters, file, signal))),
    canChange && button(`Delete ${all}`, 'remove', change('delete'), 'bad'),
    canChange && state !== 'pending' && button(`Replay ${all}`, 'replay', change('replay'), 'primary'),
  ];
}

function eventList(query, loadEndpoints) {
  const { endpoint, state, type, search } = query;
  const filters = { endpoint, state, type, search, ...periodOf(query) };
  return {
    section: 'events',
    title: 'Events',
    noun: 'event',
    async find(cursor, signal) {
      const [found, endpoints] = await Promise.all([
        api.post('events/search', { ...filters, ...cursor }, signal), loadEndpoints(signal)]);
      return { ...found, rows: found.events, endpoints };
    },
    actions: ({ rows }) => rows.length > 0 && actions(query, filters),
    draw: (page, picked, redraw) => [
      page.rows.length ? eventTable(page.rows, picked, redraw) : nothing(query, page),
      page.has_spooled && spoolNote(query),
      page.incomplete && banner('bad', 'Not everything could be read', withCode(page.incomplete.map(capital).join(' '))),
    ],
  };
}

export function eventsPage(first) {
  const { search, endpoint, state, type } = first.query;
  const parts = listParts();
  const [menu, loadEndpoints] = endpointMenu(endpoint);
  const controls = [
    searchField('Search', 'search', search, 'Search bodies, ids and hook output'),
    menu,
    select('State', 'state', [['', 'Any state'], ...STATES.map((each) => [each, capital(each)])], state),
    h('input', { name: 'type', value: type, 'aria-label': 'Type', placeholder: 'Type, as form.*', size: 1 }),
    periodFields(first.query),
  ];
  const show = (view) => showList(eventList(view.query, loadEndpoints), parts, view);
  return [parts.top, filterBar('events', first, controls, show), parts.results];
}
