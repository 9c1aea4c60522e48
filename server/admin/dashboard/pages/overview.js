// A card for each source, those with a problem first.
import * as api from '../base/api.js';
import { h, isInUse, update } from '../base/dom.js';
import { dateAndTime, number, plural, size } from '../base/format.js';
import { keepFresh, refreshNow } from '../base/live.js';
import { filterBar, searchField } from '../lists/filters.js';
import { card } from '../parts/card.js';
import { button, choice, empty, failure, heading, outdated } from '../parts/widgets.js';

const SPANS = [['hour', 'Last hour'], ['day', 'Last day']];
const MAX_CHARTS = 6;
const CARDS_AT_FIRST = 40;

let span = 'hour';

// The receiver knows the settings, and the store the counts; either may know endpoints that the other does not.
function endpointsOf(receiver, status, open) {
  const statuses = new Map(status?.endpoints.map((each) => [each.endpoint, each]));
  const problems = Map.groupBy(open, ({ endpoint }) => endpoint);
  const removed = [...statuses.values()].filter(({ configured }) => !configured).map(({ endpoint }) => ({ endpoint }));
  return [...receiver.endpoints, ...removed].map((each) => ({
    ...each,
    status: statuses.get(each.endpoint),
    problems: problems.get(each.endpoint)?.map(({ problem }) => problem) ?? [],
  }));
}

// Lower comes first: an open problem, and then what may become one.
function urgency({ on, problems, status }) {
  if (problems.length || status?.dead || status?.error) return 0;
  return !on || status?.retrying || status?.paused || status?.spooled ? 1 : 2;
}

// rank(endpoint) gives the order. A source whose name matches keeps all its destinations.
function groupsOf(endpoints, wanted, rank) {
  const matches = ({ endpoint }) => endpoint.includes(wanted);
  const taking = Map.groupBy(endpoints.toSorted((a, b) => rank(a) - rank(b)), ({ from }) => from);
  return endpoints.filter(({ from }) => !from).map((source) => {
    const destinations = (taking.get(source.endpoint) ?? []).filter((each) => matches(source) || matches(each));
    return { source, destinations, rank: Math.min(...[source, ...destinations].map(rank)) };
  }).filter(({ source, destinations }) => matches(source) || destinations.length).sort((a, b) => a.rank - b.rank);
}

function summary(endpoints, memory) {
  const troubled = endpoints.filter((each) => urgency(each) === 0).length;
  return [plural(endpoints.length, 'endpoint'), troubled > 0 && `, ${number(troubled)} with a problem`,
    memory && ` · Redis holds ${size(memory.used_bytes)}`, memory?.limit_bytes > 0 && ` of ${size(memory.limit_bytes)}`];
}

function footnote({ started_at: started, version }, groups) {
  const charts = groups.length > MAX_CHARTS
    ? 'Find an endpoint by its name to see its chart.'
    : `Charts count what this receiver has seen since ${dateAndTime(Date.parse(started))}.`;
  return h('p.muted', `${charts} Version ${version}.`);
}

async function loadTraffic(groups, signal) {
  const endpoint = groups.filter(({ source }) => source.path).map(({ source }) => source.endpoint).join();
  if (!endpoint || groups.length > MAX_CHARTS) return new Map();
  const { endpoints } = await api.get('receiver', { traffic: span, endpoint }, signal);
  return new Map(endpoints.map((each) => [each.endpoint, each.traffic]));
}

function watch({ top, results }, view) {
  const wanted = view.query.endpoint?.toLowerCase() ?? '';
  const ranks = new Map(); // They stay while the cards are in use, so that none moves.
  const rank = (each) => ranks.get(each.endpoint) ?? ranks.set(each.endpoint, urgency(each)).get(each.endpoint);
  const choose = (chosen) => {
    span = chosen;
    refreshNow();
  };
  const showMore = () => {
    view.note *= 4;
    refreshNow();
  };
  view.note ??= CARDS_AT_FIRST;

  keepFresh(view.signal, async (signal) => {
    const [receiver, { problems }, status] = await Promise.all([
      api.get('receiver', {}, signal), api.get('problems', {}, signal), api.get('status', {}, signal).catch(() => null)]);
    const endpoints = endpointsOf(receiver, status, problems);
    const traffic = await loadTraffic(groupsOf(endpoints, wanted, urgency), signal);
    if (!isInUse(results.querySelector('.cards'))) ranks.clear();
    const groups = groupsOf(endpoints, wanted, rank);
    const spans = traffic.size > 0 && choice('Span of the charts', SPANS, span, choose);
    const cards = groups.slice(0, view.note).map((group) => card(group, traffic.get(group.source.endpoint), status?.memory));
    update(top, heading('Overview', summary(endpoints, status?.memory), spans));
    update(results,
      cards.length ? h('div.cards', { 'data-key': 'cards' }, cards) : empty('search', 'No endpoint matches', 'Type a part of its name.'),
      groups.length > cards.length && h('div.pager',
        h('span.muted', `${number(cards.length)} of ${plural(groups.length, 'source')}`), button('Show more', 'events', showMore)),
      footnote(receiver, groups));
    results.classList.remove('stale');
    view.drawn();
  }, (error) => {
    const hasCards = results.querySelector('.cards');
    update(top, heading('Overview', hasCards && outdated(error)));
    if (hasCards) results.classList.add('stale');
    else update(results, failure(error));
  });
}

export function overviewPage(first) {
  const parts = { top: h('div.list-top', heading('Overview', 'Loading…')), results: h('div.stack.results') };
  const field = searchField('Endpoint', 'endpoint', first.query.endpoint, 'Find an endpoint');
  return [parts.top, filterBar('overview', first, field, (view) => watch(parts, view)), parts.results];
}
