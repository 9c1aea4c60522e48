// Asks the receiver to check refusals again, and says what came of it.
import * as api from '../base/api.js';
import { h } from '../base/dom.js';
import { number, plural } from '../base/format.js';
import { act, confirmed } from './notices.js';
import { badge, button } from './widgets.js';

const OTHER_OUTCOMES = {
  duplicate: 'Here already',
  ignored: 'Not among the endpoint’s events',
  refused: 'Still not authentic',
  stale: 'Authentic, but outside the tolerance',
  expired: 'Too old to tell from a duplicate',
  unsure: 'Possibly a replay',
};

async function recover(what, filter) {
  const tolerance = h('input', { placeholder: 'As configured, or such as 2h' });
  const isWanted = await confirmed({
    title: `Recover ${what}?`,
    text: 'Each is checked again with today’s secrets, as of its arrival. Only what is authentic and has not run is accepted.',
    fields: h('label', 'Tolerance, if a clock was wrong', tolerance),
    verb: 'Recover',
  });
  if (!isWanted) return null;
  const counts = await api.post('refusals/recover', { ...filter, tolerance: tolerance.value.trim() });
  const others = Object.entries(OTHER_OUTCOMES).filter(([name]) => counts[name]);
  const message = [`Recovered ${plural(counts.recovered, 'event')}.`,
    ...others.map(([name, label]) => `${label}: ${number(counts[name])}.`)].join(' ');
  if (!counts.recovered && !counts.duplicate && !counts.ignored) throw new Error(message);
  return message;
}

export const recoverButton = (label, what, filter) => button(label, 'replay', act(() => recover(what, filter)), 'primary');

// Why it was refused, unless today's secrets would take it.
export const standingBadge = ({ standing, verdict }) => badge(standing === 'authentic' ? 'authentic' : verdict);
