// Says on every page whether the receiver answers, and what its problems are.
import * as api from '../base/api.js';
import { h, update } from '../base/dom.js';
import { plural, sentence } from '../base/format.js';
import { keepFresh, refreshNow } from '../base/live.js';
import { icon } from './icons.js';
import { banner, link, withCode } from './widgets.js';

const UNFOLDED_PROBLEMS = 3;
const MAX_PROBLEMS = 100;

// Each kind's tone, its title, and the page that shows more of it.
const KINDS = {
  store: ['bad', 'Redis cannot be used'],
  damaged: ['bad', 'Stored data was lost'],
  full: ['bad', 'Short of room', 'overview'],
  stuck: ['warn', 'Events are stuck', 'events'],
  dead: ['bad', 'Dead events', 'events', { state: 'dead' }],
  refused: ['warn', 'Rejected requests', 'rejected'],
  silent: ['warn', 'Nothing has arrived', 'overview'],
  paused: ['warn', 'Paused for long', 'overview'],
  alerts: ['bad', 'Alerts cannot be sent'],
};

// One endpoint's problem may last for days, so it takes one line until it is opened.
function problemBanner({ problem, endpoint, text }) {
  const [tone, title, section, filters] = KINDS[problem] ?? ['warn', problem];
  if (!endpoint) return banner(tone, title, withCode(text));
  return h(`div.banner.${tone}`, { 'data-key': `${problem} ${endpoint}` }, icon('warning'),
    h('details', h('summary', h('strong', title), ' ', withCode(text))),
    section && h('a', { href: link([section], { endpoint, ...filters }) }, 'Show'));
}

function problemBanners(problems) {
  const folded = problems.slice(UNFOLDED_PROBLEMS);
  return [
    problems.slice(0, UNFOLDED_PROBLEMS).map(problemBanner),
    folded.length > 0 && h('details.more', h('summary', plural(folded.length, 'more problem')),
      h('div.stack', folded.slice(0, MAX_PROBLEMS).map(problemBanner),
        folded.length > MAX_PROBLEMS && h('p.muted', withCode('`webhook-receiver status --check` prints the rest.')))),
  ];
}

// Returns the light's tone and text, and the banners.
function judge({ problems, unknown, stopping }) {
  const isAway = problems.some(({ problem }) => problem === 'store'); // only after a minute
  const all = unknown && !isAway ? [{ problem: 'store', text: sentence(unknown) }, ...problems] : problems;
  const banners = problemBanners(all);
  if (stopping) {
    return ['warn', 'Stopping', banner('warn', 'The receiver is stopping',
      'It starts no more hooks, and ends once those that are running have finished.'), banners];
  }
  if (!all.length) return ['good', 'Connected'];
  return [all.some(({ problem }) => KINDS[problem]?.[0] === 'bad') ? 'bad' : 'warn', plural(all.length, 'problem'), banners];
}

// The pages learn of a lost connection from the event 'lost'.
export function watchHealth(light, banners, signal) {
  let isLost = false;

  function show([tone, text, ...content]) {
    const main = banners.nextElementSibling;
    const pointed = main.querySelector('tr:hover, .card:hover, button:hover');
    const top = pointed?.getBoundingClientRect().top;
    update(light, h(`div.health.${tone}`, { onclick: () => scrollTo(0, 0) }, text));
    update(banners, content);
    main.style.paddingTop = 0;
    if (!pointed) return;
    // What is under the pointer stays there, by scrolling or else with a gap.
    scrollBy(0, pointed.getBoundingClientRect().top - top);
    main.style.paddingTop = `${Math.max(0, top - pointed.getBoundingClientRect().top)}px`;
  }

  keepFresh(signal, async (until) => {
    show(judge(await api.get('problems', {}, until)));
    if (isLost) refreshNow();
    isLost = false;
  }, (error) => {
    isLost = true;
    api.giveUp();
    dispatchEvent(new CustomEvent('lost', { detail: error }));
    show(['bad', 'No connection', banner('bad', 'No connection', `${error.message} The page keeps trying.`)]);
  }, { isUrgent: true });
}
