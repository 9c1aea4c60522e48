// Recent deliveries as stacked bars.
import { h, svg } from '../base/dom.js';
import { number, sum, timeOfDay } from '../base/format.js';

const SERIES = [
  { name: 'accepted', label: 'accepted' },
  { name: 'passed_over', label: 'duplicate or ignored' },
  { name: 'refused', label: 'rejected' },
];
const HEIGHT = 100;
const STEP = 10;
const GAP = 2;
const LEAST_HEIGHT = 3; // one rejection among thousands still shows

const describe = (countOf) => SERIES.map(({ name, label }) => `${number(countOf(name))} ${label}`).join(', ');

function bar(traffic, slot, peak) {
  const start = Date.parse(traffic.start) + slot * traffic.slot_ms;
  const box = (name, y, height) => svg('rect', { class: name, x: slot * STEP + GAP / 2, y, width: STEP - GAP, height });
  let top = HEIGHT;
  const stack = SERIES.filter(({ name }) => traffic[name][slot]).map(({ name }) => {
    const height = Math.max(LEAST_HEIGHT, (traffic[name][slot] / peak) * (HEIGHT - 2 * LEAST_HEIGHT));
    top -= height;
    return box(name, top, height);
  });
  return svg('g', {},
    svg('title', {}, `${timeOfDay(start)}: ${describe((name) => traffic[name][slot])}`),
    box('slot', 0, HEIGHT),
    stack);
}

export function chart(traffic, note) {
  const totals = traffic.accepted.map((_, slot) => sum(SERIES.map(({ name }) => traffic[name][slot])));
  const peak = Math.max(...totals);
  const minutes = traffic.slot_ms / 60000;
  const attributes = {
    viewBox: `0 0 ${totals.length * STEP} ${HEIGHT}`,
    preserveAspectRatio: 'none',
    role: 'img',
    'aria-label': `Deliveries: ${describe((name) => sum(traffic[name]))}`,
  };
  return h('figure.chart',
    h('figcaption', SERIES.map(({ name, label }) => (
      h(`span.${name}`, h('b', number(sum(traffic[name]))), ` ${label}`))), note),
    svg('svg', attributes, totals.map((_, slot) => bar(traffic, slot, peak))),
    h('div.axis',
      h('span', `${Math.round((totals.length * minutes) / 60)} h ago`),
      h('span', peak ? `peak ${number(peak)} in ${minutes} min` : 'no deliveries'),
      h('span', 'now')));
}
