// One rejected request: what came, and which of the usual mistakes fits it.
import { h } from '../base/dom.js';
import { brief, capital, dateAndTime } from '../base/format.js';
import { detailsPage } from '../details/details-page.js';
import { STANDINGS, recoverButton, standingBadge } from '../parts/recovery.js';
import { banner, fullTime, link, withCode } from '../parts/widgets.js';

function action({ endpoint, id, standing, event, client, received_at: received, clock_error_ms: errorMs }) {
  if (event) return h('a.button.primary', { href: link(['events', event.endpoint, event.token]) }, 'Show its event');
  return recoverButton('Recover', {
    what: `this rejected request of ${endpoint}`,
    subjects: [[dateAndTime(Date.parse(received)), h('span.mono.muted', brief(client))]],
    filter: { endpoint, id },
    errorMs,
    hasAuthentic: standing === 'authentic',
  });
}

function draw(rejection) {
  const { endpoint, id, standing } = rejection;
  const [, tone, title] = STANDINGS[standing];
  return {
    title: [rejection.needs_reload ? 'Authentic, once the receiver is reloaded' : title, standingBadge(rejection)],
    actions: action(rejection),
    lead: banner(tone, standing === 'recovered' ? 'Nothing is left to do' : 'Why, and what to do', withCode(capital(rejection.explanation))),
    facts: [
      ['Id', h('span.mono', id)],
      ['Endpoint', h('a', { href: link(['rejected'], { endpoint }) }, endpoint)],
      ['From', h('span.mono', brief(rejection.client))],
      ['Received', fullTime(rejection.received_at)],
      ['Rejected because', rejection.cause],
    ],
  };
}

export const rejectionPage = (view, path) => detailsPage('Rejected requests', view, path, draw);
