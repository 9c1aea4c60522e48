// Events as rows that can be opened and selected, and what can be done with the selected ones.
import { h } from '../base/dom.js';
import { brief, number } from '../base/format.js';
import { changeEvents } from '../parts/actions.js';
import { act } from '../parts/notices.js';
import { badge, button, link, stateBadge, time } from '../parts/widgets.js';

const SHORTCUTS = { Delete: 'delete', Backspace: 'delete', r: 'replay', R: 'replay' };

const changeHandler = (change, events) => act((signal) => changeEvents(change, events, signal));

function selectionBar(events) {
  return h('div.panel.selection', { role: 'group', 'aria-label': 'Selected events', 'data-key': 'selection' },
    h('span.muted.keys', h('kbd', '↑'), h('kbd', '↓'), ' move ', h('kbd', 'Del'), ' delete ', h('kbd', 'R'), ' replay'),
    button(`Delete ${number(events.length)}`, 'remove', changeHandler('delete', events), 'bad'),
    button(`Replay ${number(events.length)}`, 'replay', changeHandler('replay', events), 'primary'));
}

// picked maps positions to these events; changed is called after the user has changed it.
export function eventTable(events, picked, changed) {
  function checkbox(label, candidates) {
    const group = candidates.filter(({ isGone }) => !isGone);
    const count = group.filter(({ position }) => picked.has(position)).length;
    const onchange = ({ target }) => {
      for (const event of group) picked[target.checked ? 'set' : 'delete'](event.position, event);
      target.focus({ preventScroll: true }); // The shortcuts need it, and a click does not always give it.
      changed();
    };
    const box = h('input', { type: 'checkbox', 'aria-label': label, checked: count > 0 && count === group.length, onchange });
    box.indeterminate = count > 0 && count < group.length;
    return h('label', box);
  }

  function onkeydown(event) {
    const change = SHORTCUTS[event.key];
    if (!change || !picked.size || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    changeHandler(change, [...picked.values()])(event);
  }

  const row = (event) => h(event.isGone ? 'tr.gone' : 'tr', { 'data-key': `${event.endpoint} ${event.token}` },
    h('td.pick', checkbox(`Select ${brief(event.id)}`, [event])),
    h('td.state', event.isGone ? badge('gone') : stateBadge(event)),
    h('td.subject',
      h('a', { href: link(['events', event.endpoint, event.token]) }, h('bdi', brief(event.writer ?? event.type) || 'No type')),
      h('bdi.second', brief(event.last_error ?? (event.writer ? event.form || event.type : '')))),
    h('td.endpoint', event.endpoint),
    h('td.id.mono.muted', h('bdi', brief(event.id))),
    h('td.attempts.muted', event.attempts),
    h('td.when.muted', time(event.received_at)));

  return [
    h('div.panel', h('table.list', { 'aria-label': 'Events', onkeydown },
      h('thead', h('tr',
        h('th.pick', checkbox('Select all on this page', events)),
        h('th.state', 'State'), h('th.subject', 'Event'), h('th.endpoint', 'Endpoint'), h('th.id', 'Id'),
        h('th.attempts', 'Attempts'), h('th.when', 'Received'))),
      h('tbody', events.map(row)))),
    picked.size > 0 && selectionBar([...picked.values()]),
  ];
}
