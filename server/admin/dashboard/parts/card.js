// An endpoint that receives deliveries, with the destinations that take from it. Each of them has
// the members that the API gives for it, its problems, and its status while Redis can be read.
import { h } from '../base/dom.js';
import { duration, number, plural, size } from '../base/format.js';
import { changeAll, setPaused } from './actions.js';
import { chart } from './chart.js';
import { icon } from './icons.js';
import { act } from './notices.js';
import { badge, button, link, time, toneOf } from './widgets.js';

const COUNTED_STATES = ['pending', 'running', 'retrying', 'dead', 'done'];
const LABELS = { refused: 'Rejecting', unserved: 'No receiver runs it' };
const MAX_ROWS = 20;

// The link leads to its events, and to those of the others.
function name({ endpoint, on, path, delivers, status, problems }, others = []) {
  const shown = [endpoint, ...others.map((each) => each.endpoint)].join();
  const kinds = new Set([status?.paused && 'paused', !on && (path ? 'off' : 'removed'),
    on && delivers && status?.served === false && 'unserved', ...problems]);
  kinds.delete('dead'); // Its count shows that.
  return [h('a', { href: link(['events'], { endpoint: shown }) }, endpoint),
    [...kinds].filter(Boolean).map((kind) => badge(kind, LABELS[kind]))];
}

function pauseButton({ endpoint, status }) {
  const toggle = act(() => setPaused(endpoint, !status.paused));
  return status && (status.paused ? button('Resume', 'play', toggle) : button('Pause', 'pause', toggle));
}

function replayButton({ endpoint, status }) {
  return status?.dead > 0 && button('Replay dead', 'replay', act((signal) => changeAll('replay', { endpoint, state: 'dead' }, signal)));
}

function counts({ endpoint, status }, states) {
  return states.map((state) => (
    h(`a.${status?.[state] ? toneOf(state) : 'none'}`, { href: link(['events'], { endpoint, state }) },
      h('b', status ? number(status[state]) : '–'), state)));
}

// What it holds of the store, and what waits on disk for room.
function share({ status }, memory) {
  if (!status || !(status.redis_bytes || status.spooled)) return null;
  const percent = Math.round((100 * status.redis_bytes) / memory.limit_bytes);
  const isPast = status.past_redis_share || status.past_spool_share;
  return h(isPast ? 'span.share.bad' : 'span.share', `Holds ${size(status.redis_bytes)}`,
    percent > 0 && percent <= 100 && ` (${percent}% of Redis)`,
    isPast && ', past its share',
    status.spooled > 0 && ` · ${status.spooled_is_estimate ? 'about ' : ''}${plural(status.spooled, 'event')} in the spool`);
}

function summary({ endpoint, on, status }) {
  if (!status) return 'The counts are in Redis, which cannot be read now.';
  if (status.error) return status.error;
  if (!status.configured) return 'No longer in the configuration, so nothing runs these.';
  if (!on) return 'Off until it has a secret.';
  if (!status.newest_at) return ['No events. Try ', h('code', `webhook-receiver send ${endpoint}`)];
  return ['Last event ', time(status.newest_at),
    status.oldest_wait_ms > 0 && ` · oldest has waited ${duration(status.oldest_wait_ms)}`];
}

function row(each, memory) {
  const states = COUNTED_STATES.filter((state) => each.status?.[state]);
  const note = each.status ? each.status.error ?? (!states.length && 'No events') : 'No counts without Redis';
  return h('li', { 'data-key': each.endpoint, 'aria-label': each.endpoint },
    icon(each.from ? 'branch' : 'inbox'),
    h('div',
      h('h3', name(each), each.forward && h('span.muted', `to ${each.forward}`)),
      h('p.muted', note ? h('span', note) : counts(each, states), share(each, memory))),
    h('div.actions', replayButton(each), pauseButton(each)));
}

// A card without traffic is a compact one, with a row in place of the large counts.
export function card({ source, destinations }, traffic, memory) {
  const isLarge = source.delivers !== false && (traffic || !source.path) && !destinations.length;
  const rows = isLarge || source.delivers === false ? destinations : [source, ...destinations];
  return h('section.panel.card', { 'data-key': source.endpoint, 'aria-label': source.endpoint },
    h('header',
      h('div', h('h2', name(source, destinations)), source.path && h('p.muted', `${source.sender} · ${source.path}`)),
      h('div.actions', isLarge && pauseButton(source),
        source.delivers === false && source.status?.ignored > 0 && h('span.muted.tally', counts(source, ['ignored'])))),
    traffic && chart(traffic, destinations.length > 0 && '(summed over destinations)'),
    isLarge && h('div.counts', counts(source, COUNTED_STATES)),
    isLarge && h('footer', h('div', h('div', summary(source)), share(source, memory)), replayButton(source)),
    rows.length > 0 && h('ul.takers', rows.slice(0, MAX_ROWS).map((each) => row(each, memory))),
    rows.length > MAX_ROWS && h('p.note', `And ${plural(rows.length - MAX_ROWS, 'more destination')}. Find one by its name.`));
}
