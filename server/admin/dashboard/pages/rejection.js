// One refusal: what came, and which of the usual mistakes fits it.
import { h } from '../base/dom.js';
import { detailsPage } from '../details/details-page.js';
import { capital, visible } from '../base/format.js';
import { recoverButton, standingBadge } from '../parts/recovery.js';
import { banner, fullTime, heading, link } from '../parts/widgets.js';

const STANDINGS = {
  unknown: ['warn', 'There is no secret to check it with'],
  refused: ['bad', 'Not verified, so anyone may have sent it'],
  stale: ['warn', 'Authentic, but outside the tolerance'],
  authentic: ['good', 'Today’s configuration accepts it'],
};

function draw(refusal) {
  const { endpoint, id } = refusal;
  return {
    top: [
      heading([capital(refusal.cause), standingBadge(refusal)], null, recoverButton('Recover', 'this refusal', { endpoint, id })),
      banner(...STANDINGS[refusal.standing], capital(refusal.explanation)),
    ],
    facts: [
      ['Refusal', h('span.mono', id)],
      ['Endpoint', h('a', { href: link(['refusals'], { endpoint }) }, endpoint)],
      ['From', h('span.mono', visible(refusal.client))],
      ['Received', fullTime(refusal.received_at)],
    ],
  };
}

export const refusalPage = (visit) => detailsPage('refusals', 'Refusals', visit, draw);
