// The list of recent refusals.
import * as api from '../base/api.js';
import { h, update } from '../base/dom.js';
import { ageSelect, endpointSelect, filterBar, offerEndpoints } from '../lists/filters.js';
import { capital, number, plural, visible } from '../base/format.js';
import { keepFresh, refreshNow } from '../base/live.js';
import { recoverButton, standingBadge } from '../parts/recovery.js';
import { button, empty, failure, heading, link, time } from '../parts/widgets.js';

const FIRST_LIMIT = 50;
const MAX_LIMIT = 1000;

const top = (...actions) => heading('Refusals',
  'What this receiver turned away. After renewing a secret, recover the authentic ones.', actions);

function table(refusals) {
  const row = (refusal) => h('tr', { 'data-key': refusal.id },
    h('td.state', standingBadge(refusal)),
    h('td.subject', h('a', { href: link(['refusals', refusal.endpoint, refusal.id]) }, capital(refusal.cause))),
    h('td.endpoint', refusal.endpoint),
    h('td.client.mono.muted', visible(refusal.client)),
    h('td.when.muted', time(refusal.received_at)));
  return h('div.panel', h('table.list', { 'aria-label': 'Refusals' },
    h('thead', h('tr', h('th.state', 'Verdict'), h('th.subject', 'Cause'), h('th.endpoint', 'Endpoint'),
      h('th.client', 'From'), h('th.when', 'Received'))),
    h('tbody', refusals.map(row))));
}

function watch({ head, menu, results }, { endpoint, since }, signal) {
  let limit = FIRST_LIMIT;
  const showMore = () => {
    limit = Math.min(limit * 5, MAX_LIMIT);
    refreshNow();
  };
  keepFresh(signal, async () => {
    const [{ refusals, total }, { endpoints }] = await Promise.all([
      api.get('refusals', { endpoint, since, limit }, signal),
      api.get('receiver', {}, signal),
    ]);
    offerEndpoints(menu, endpoints);
    update(head, top(total > 0 && recoverButton('Recover all', plural(total, 'refusal'), { endpoint, since })));
    update(results, total === 0
      ? empty('refusals', 'No refusals', 'A delivery with a wrong signature or timestamp would appear here, with the reason.')
      : [table(refusals), h('div.pager',
        h('span.muted', total > limit && `The newest ${number(limit)} of `, plural(total, 'refusal')),
        total > limit && limit < MAX_LIMIT && button('Show more', 'events', showMore))]);
  }, (error) => update(results, failure(error)));
}

export function refusalsPage(visit) {
  const parts = { head: h('div', top()), menu: endpointSelect(visit.query.endpoint), results: h('div.stack') };
  const controls = [parts.menu, ageSelect(visit.query.since)];
  return [parts.head, filterBar('refusals', visit, controls, (query, signal) => watch(parts, query, signal)), parts.results];
}
