// Asks the receiver to check rejected requests again, and says what came of it.
import { h } from '../base/dom.js';
import { duration, plural } from '../base/format.js';
import { command } from './actions.js';
import { act, ask } from './notices.js';
import { badge, button } from './widgets.js';

// What today's secrets make of a request: its label in a list, its tone, and its heading.
export const STANDINGS = {
  authentic: ['Authentic', 'good', 'Authentic, and ready to recover'],
  stale: ['Stale', 'warn', 'Authentic, but outside the tolerance'],
  refused: ['Unverified', 'bad', 'Not verified, so anyone may have sent it'],
  unknown: ['Unchecked', 'warn', 'There is no secret to check it with'],
  recovered: ['Recovered', 'good', 'Authentic, and now an event'],
};

export const standingBadge = ({ standing }) => badge(standing, STANDINGS[standing][0]);

const CHANGED = 'What was counted has changed since. Cancel, and look at the list again.';

const toleranceFor = (errorMs) => `${Math.floor(errorMs / 60000) + 1}m`;

// A tolerance is filled in only where nothing would be recovered without one.
function toleranceFields(errorMs, isNeeded) {
  const offered = errorMs > 0 && toleranceFor(errorMs);
  const input = h('input', { placeholder: 'As configured, or such as 2h', value: isNeeded && offered, autofocus: true });
  const fields = h('label', 'Tolerance, if a clock was wrong', input,
    offered && h('small.muted', `A timestamp was ${duration(errorMs)} off, which ${offered} allows.`));
  return { input, fields };
}

// filter chooses the requests, and subjects names them. errorMs is the worst error of a stale one.
export function recoverButton(label, { what, subjects, filter, errorMs, hasAuthentic }) {
  return button(label, 'replay', act(async (signal) => {
    const { input, fields } = toleranceFields(errorMs, !hasAuthentic);
    const text = 'Each is checked again with today’s secrets, as of its arrival. Only what is authentic and has not run is accepted.';
    return ask({ title: `Recover ${what}?`, text, subjects, fields, verb: 'Recover' }, signal, async () => {
      const { recovered, duplicate, ignored, advice } = await command('refusals/recover', { ...filter, tolerance: input.value.trim() });
      const message = [`Recovered ${plural(recovered, 'event')}.`, ...advice].join(' ');
      if (recovered || duplicate || ignored) return message;
      throw new Error(advice.length ? message : `${message} ${CHANGED}`);
    });
  }), 'primary');
}
