// The list of rejected requests.
import * as api from '../base/api.js';
import { h } from '../base/dom.js';
import { brief, capital, duration, number, plural, some, sum } from '../base/format.js';
import { endpointMenu, filterBar, periodFields, periodOf } from '../lists/filters.js';
import { listParts, showList } from '../lists/live-list.js';
import { STANDINGS, recoverButton, standingBadge } from '../parts/recovery.js';
import { empty, link, time, withCode } from '../parts/widgets.js';

function subject({ standing, cause, clock_error_ms: errorMs, event }) {
  if (standing === 'stale') return [`Signed with your secret, but ${duration(errorMs)} off`];
  if (standing === 'authentic') return ['Signed with your secret', 'It can be recovered.'];
  if (standing !== 'recovered') return [capital(cause), standing === 'refused' && 'Anyone may have sent it.'];
  return ['Signed with your secret', h('a', { href: link(['events', event.endpoint, event.token]) }, 'Show its event')];
}

function row(rejection) {
  const [first, second] = subject(rejection);
  return h(rejection.isGone ? 'tr.gone' : 'tr', { 'data-key': rejection.id },
    h('td.state', standingBadge(rejection)),
    h('td.subject', h('a', { href: link(['rejected', rejection.endpoint, rejection.id]) }, first), h('span.second', second)),
    h('td.endpoint', rejection.endpoint),
    h('td.id.mono.muted', brief(rejection.client)),
    h('td.when.muted', time(rejection.received_at)));
}

function table(rows) {
  return h('div.panel', h('table.list', { 'aria-label': 'Rejected requests' },
    h('thead', h('tr', h('th.state', 'Today'), h('th.subject', 'Request'), h('th.endpoint', 'Endpoint'),
      h('th.id', 'From'), h('th.when', 'Received'))),
    h('tbody', rows.map(row))));
}

function tally({ before, after, ...query }, counts) {
  const tab = (standing, label, count) => h('a', {
    href: link(['rejected'], { ...query, standing }), 'aria-current': standing === (query.standing ?? '') && 'true',
  }, h('b', number(count)), ` ${label}`);
  return h('nav.choice.tally', { 'aria-label': 'Counts', 'data-key': 'tally' }, tab('', 'in all', sum(Object.values(counts))),
    Object.entries(STANDINGS).map(([standing, [label]]) => tab(standing, label.toLowerCase(), counts[standing])));
}

const NOT_KEPT = 'because of `rejected_size = 0`, so a delivery that is turned away cannot be recovered. '
  + 'Set a size in the configuration, and run `webhook-receiver reload`.';

function unkept({ endpoint }, { rows, endpoints }) {
  const asked = endpoints.filter((each) => (endpoint ? each.endpoint === endpoint : !each.from));
  const names = asked.filter((each) => !each.keeps_rejected).map((each) => each.endpoint);
  const text = withCode(`None are kept for ${some(names)}, ${NOT_KEPT}`);
  if (rows.length) return names.length > 0 && h('p.muted', text);
  if (names.length) return empty('rejected', names.length === asked.length ? 'Rejected requests are not kept' : 'No rejected requests', text);
  return empty('rejected', 'No rejected requests', 'A delivery with a wrong signature or timestamp would appear here, with the reason.');
}

// It reaches no further than the newest request that was counted. A reload may give those another
// standing while the question is open, so it asks for the standings without a count too.
function recoverAll(filters, { total, counts, newest_at: newest, clock_error_ms: errorMs }) {
  const standings = (filters.standing ? [filters.standing] : Object.keys(counts)).filter((each) => each !== 'recovered');
  const open = standings.filter((standing) => counts[standing]);
  const until = total > 0 && new Date(Date.parse(newest) + 1).toISOString();
  return open.length > 0 && recoverButton('Recover all', {
    what: `${plural(sum(open.map((standing) => counts[standing])), 'rejected request')}${filters.endpoint ? ` of ${filters.endpoint}` : ''}`,
    subjects: open.map((standing) => `${number(counts[standing])} ${STANDINGS[standing][0].toLowerCase()}`),
    filter: { ...filters, standing: standings, until },
    errorMs,
    hasAuthentic: open.includes('authentic'),
  });
}

function rejectionList(query, loadEndpoints) {
  const filters = { endpoint: query.endpoint, standing: query.standing, ...periodOf(query) };
  return {
    section: 'rejected',
    title: 'Rejected requests',
    noun: 'rejected request',
    async find(cursor, signal) {
      const [found, endpoints] = await Promise.all([
        api.get('refusals', { ...filters, ...cursor }, signal), loadEndpoints(signal)]);
      return { ...found, rows: found.refusals, endpoints };
    },
    actions: (page) => recoverAll(filters, page),
    draw: (page) => [tally(query, page.counts), page.rows.length > 0 && table(page.rows), unkept(query, page)],
  };
}

export function rejectionsPage(first) {
  const parts = listParts();
  const [menu, loadEndpoints] = endpointMenu(first.query.endpoint);
  const standing = h('input', { type: 'hidden', name: 'standing', value: first.query.standing });
  const show = (view) => showList(rejectionList(view.query, loadEndpoints), parts, view);
  return [parts.top, filterBar('rejected', first, [menu, standing, periodFields(first.query)], show), parts.results];
}
