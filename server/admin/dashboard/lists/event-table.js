// Events as rows that can be opened and selected.
import { h } from '../base/dom.js';
import { visible } from '../base/format.js';
import { badge, link, time } from '../parts/widgets.js';

// picked is a set of these events; changed is called after the user has changed it.
export function eventTable(events, picked, changed) {
  function checkbox(label, group) {
    const count = group.filter((event) => picked.has(event)).length;
    const onchange = ({ target }) => {
      for (const event of group) picked[target.checked ? 'add' : 'delete'](event);
      changed();
    };
    const box = h('input', { type: 'checkbox', 'aria-label': label, checked: count === group.length, onchange });
    box.indeterminate = count > 0 && count < group.length;
    return h('label', box);
  }

  const row = (event) => h('tr', { 'data-key': event.token },
    h('td.pick', checkbox(`Select ${visible(event.id)}`, [event])),
    h('td.state', badge(event.state)),
    h('td.subject',
      h('a', { href: link(['events', event.endpoint, event.token]) }, h('bdi', visible(event.type) || 'No type')),
      event.last_error && event.state !== 'done' && h('bdi.error', visible(event.last_error))),
    h('td.endpoint', event.endpoint),
    h('td.id.mono.muted', h('bdi', visible(event.id))),
    h('td.attempts.muted', event.attempts),
    h('td.when.muted', time(event.received_at)));

  return h('div.panel', h('table.list', { 'aria-label': 'Events' },
    h('thead', h('tr',
      h('th.pick', checkbox('Select all on this page', events)),
      h('th.state', 'State'), h('th.subject', 'Type'), h('th.endpoint', 'Endpoint'), h('th.id', 'Id'),
      h('th.attempts', 'Attempts'), h('th.when', 'Received'))),
    h('tbody', events.map(row))));
}
