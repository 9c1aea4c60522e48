// A card for each endpoint.
import { changeState, setPaused } from '../parts/actions.js';
import * as api from '../base/api.js';
import { chart } from '../parts/chart.js';
import { h, update } from '../base/dom.js';
import { dateAndTime, duration, number, size } from '../base/format.js';
import { keepFresh, refreshNow } from '../base/live.js';
import { act } from '../parts/notices.js';
import { badge, banner, button, choice, failure, heading, link, time, toneOf } from '../parts/widgets.js';

const COUNTED_STATES = ['pending', 'running', 'retrying', 'dead', 'done'];
const SPANS = [['hour', 'Last hour'], ['day', 'Last day']];

let span = 'hour';

function counts({ endpoint }, status) {
  return h('div.counts', COUNTED_STATES.map((state) => (
    h(`a.${status?.[state] ? toneOf(state) : 'none'}`, { href: link(['events'], { endpoint, state }) },
      h('b', status ? number(status[state]) : '–'), state))));
}

function summary({ endpoint, on }, status) {
  if (!status) return 'The counts are in Redis, which cannot be read now.';
  if (!status.configured) return 'No longer in the configuration, so nothing runs these.';
  if (!on) return 'Off until it has a secret.';
  if (!status.newest_at) return ['No events. Try ', h('code', `webhook-receiver send ${endpoint}`)];
  return ['Last event ', time(status.newest_at),
    status.oldest_wait_ms > 0 && ` · oldest has waited ${duration(status.oldest_wait_ms)}`];
}

// settings comes from this receiver, and status from the store; either may know less.
function card(settings, status) {
  const { endpoint, path, sender, on, traffic } = settings;
  const toggle = act(() => setPaused(endpoint, !status.paused));
  return h('section.panel.card', { 'data-key': endpoint, 'aria-label': endpoint },
    h('header',
      h('div',
        h('h2', h('a', { href: link(['events'], { endpoint }) }, endpoint),
          status?.paused && badge('paused'), !on && badge(path ? 'off' : 'removed')),
        path && h('p.muted', `${sender} · ${path}`)),
      h('div.actions', status && (status.paused ? button('Resume', 'play', toggle) : button('Pause', 'pause', toggle)))),
    traffic ? chart(traffic) : h('div.chart'),
    counts(settings, status),
    h('footer',
      h('span', summary(settings, status)),
      status?.dead > 0 && button('Replay dead', 'replay', act(() => changeState('replay', 'dead', [status])))));
}

function draw(receiver, status) {
  const byName = new Map(status?.endpoints.map((each) => [each.endpoint, each]));
  const removed = [...byName.values()].filter(({ configured }) => !configured);
  const memory = status?.memory;
  const choose = (chosen) => {
    span = chosen;
    refreshNow();
  };
  return [
    heading('Overview', null, choice('Span of the charts', SPANS, span, choose)),
    memory?.short && banner('warn', 'Redis is nearly full',
      `It uses ${size(memory.used_bytes)} of ${size(memory.limit_bytes)}. Raise its limit, or delete dead events.`),
    h('div.cards', { 'data-key': 'cards' },
      [...receiver.endpoints, ...removed].map((each) => card(each, byName.get(each.endpoint)))),
    h('p.muted', `Charts count what this receiver has seen since ${dateAndTime(Date.parse(receiver.started_at))}.`,
      ` Version ${receiver.version}.`),
  ];
}

export function overviewPage({ signal }) {
  const page = h('div.stack');
  keepFresh(signal, async () => {
    update(page, draw(...await Promise.all([
      api.get('receiver', { traffic: span }, signal),
      api.get('status', {}, signal).catch(() => null),
    ])));
  }, (error) => update(page, heading('Overview'), failure(error)));
  return page;
}
