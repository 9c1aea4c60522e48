// One event: what came, and what the hook made of it.
import { h } from '../base/dom.js';
import { brief, dateAndTime, duration, withoutColours } from '../base/format.js';
import { expectReturn } from '../base/view.js';
import { detailsPage } from '../details/details-page.js';
import { codeBlock, inPieces } from '../details/long-text.js';
import { changeEvents } from '../parts/actions.js';
import { icon } from '../parts/icons.js';
import { act } from '../parts/notices.js';
import { badge, button, fullTime, link, pairs, panel, stateBadge, time, withCode } from '../parts/widgets.js';

function meaning({ state, waiting, damaged, forward }) {
  const taker = forward ? `The server at ${forward}` : 'The hook';
  if (damaged) return 'It is damaged in the store, and will never run.';
  if (waiting) return withCode(waiting.until ? waiting.text.replace(waiting.until, dateAndTime(Date.parse(waiting.until))) : waiting.text);
  return {
    running: `${taker} has it now.`,
    done: forward ? `${taker} took it.` : 'The hook succeeded.',
    dead: `${taker} failed for good. Fix the cause, then replay it.`,
    ignored: 'It does not fit what the endpoint takes. A replay runs it anyway.',
    skipped: 'A newer event ran in its place.',
  }[state];
}

function attempt({ attempt: count, result, detail, started_at: started, duration_ms: ms, output }, index, isForward) {
  const nothing = isForward ? 'There was no reply with a body.' : 'The hook printed nothing.';
  return h('details.attempt', { open: index === 0, 'data-key': `${started} ${count}` },
    h('summary', icon('forward'), h('strong', `Attempt ${count}`), badge(result),
      h('bdi.mono', inPieces(detail ?? '')), h('span.muted', `${duration(ms)} · `, time(started))),
    output ? codeBlock(withoutColours(output)) : h('p.note', index ? 'No output is kept.' : nothing));
}

const ABSENCES = { not_taken: 'Not taken', unknown: 'Not there' };

// What became of the same delivery at each endpoint that could take it.
function fates(event) {
  const fate = ({ endpoint, state, token, last_error: error }) => {
    if (!token) return [endpoint, h('span.muted', ABSENCES[state])];
    const name = endpoint === event.endpoint ? h('b', endpoint) : h('a', { href: link(['events', endpoint, token]) }, endpoint);
    return [name, [badge(state), error && endpoint !== event.endpoint && h('div.muted', h('bdi', brief(error)))]];
  };
  return event.destinations.length > 1 && panel('Destinations', pairs('Destinations', event.destinations.map(fate)));
}

function actions(event, view) {
  const remove = async (signal) => {
    const message = await changeEvents('delete', [event], signal);
    if (message && !signal.aborted) {
      expectReturn();
      location.replace(view.back);
    }
    return message;
  };
  const replay = (signal) => changeEvents('replay', [event], signal);
  return [
    button('Delete', 'remove', act(remove), 'bad'),
    !event.damaged && button('Replay', 'replay', act(replay), event.state === 'done' ? 'plain' : 'primary'),
  ];
}

function draw(event, view) {
  const { endpoint, attempt_log: log } = event;
  const next = event.waiting?.until ?? event.next_attempt_at;
  return {
    title: [h('bdi', brief(event.type) || 'No type'), stateBadge(event)],
    subtitle: meaning(event),
    actions: actions(event, view),
    lead: log.length > 0 && panel('Attempts', log.toReversed().map((each, index) => attempt(each, index, event.forward))),
    beside: fates(event),
    facts: [
      ['Id', h('bdi.mono', inPieces(event.id))],
      ['Endpoint', h('a', { href: link(['events'], { endpoint }) }, endpoint)],
      event.forward && ['Forwarded to', event.forward],
      ['Sender', brief(event.sender)],
      ['Received', fullTime(event.received_at)],
      next && ['Next attempt', fullTime(next)],
      event.query && ['Query', h('bdi.mono', inPieces(event.query))],
    ],
  };
}

export const eventPage = (view, path) => detailsPage('Events', view, path, draw);
