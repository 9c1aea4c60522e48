// One event: what came, and what the hook made of it.
import { changeEvents } from '../parts/actions.js';
import { h } from '../base/dom.js';
import { detailsPage } from '../details/details-page.js';
import { duration, visible, withoutColours } from '../base/format.js';
import { icon } from '../parts/icons.js';
import { act } from '../parts/notices.js';
import { badge, button, codeBlock, fullTime, heading, link, panel, time } from '../parts/widgets.js';

const MEANINGS = {
  pending: 'It waits for its turn.',
  running: 'The hook has it now.',
  retrying: 'The hook failed, and will be tried again.',
  done: 'The hook succeeded.',
  dead: 'The hook failed for good. Fix the cause, then replay it.',
  ignored: 'Its type is not among the endpoint’s events. A replay runs it anyway.',
  skipped: 'A newer event ran in its place.',
};

function attempt({ attempt: count, result, detail, started_at: started, duration_ms: ms, output }, index) {
  return h('details.attempt', { open: index === 0, 'data-key': `${started} ${count}` },
    h('summary', icon('forward'), h('strong', `Attempt ${count}`), badge(result),
      h('bdi.mono', visible(detail ?? '')), h('span.muted', `${duration(ms)} · `, time(started))),
    output ? codeBlock(visible(withoutColours(output))) : h('p.note', 'The hook printed nothing.'));
}

function actions(event, back) {
  const remove = async () => {
    const message = await changeEvents('delete', [event]);
    if (message) location.replace(back);
    return message;
  };
  const replay = () => changeEvents('replay', [event]);
  return [
    button('Delete', 'remove', act(remove), 'bad'),
    button('Replay', 'replay', act(replay), event.state === 'done' ? 'plain' : 'primary'),
  ];
}

function draw(event, back) {
  const { endpoint, attempt_log: log } = event;
  return {
    top: heading([h('bdi', visible(event.type) || 'No type'), badge(event.state)], MEANINGS[event.state],
      actions(event, back)),
    lead: log.length > 0 && panel('Attempts', log.toReversed().map(attempt)),
    facts: [
      ['Id', h('bdi.mono', visible(event.id))],
      ['Endpoint', h('a', { href: link(['events'], { endpoint }) }, endpoint)],
      ['Sender', visible(event.sender)],
      ['Received', fullTime(event.received_at)],
      event.next_attempt_at && ['Next attempt', fullTime(event.next_attempt_at)],
    ],
  };
}

export const eventPage = (visit) => detailsPage('events', 'Events', visit, draw);
