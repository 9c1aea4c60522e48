// A view is what is shown under one address. When the user comes back to it, or reloads it, the
// same row is at the same height, and the same control has the focus.

const PLACES_KEY = `webhook-receiver places ${location.pathname}`;
const MAX_PLACES = 50;
const CONTROLS = 'a, button, input, select, summary';

const places = new Map(JSON.parse(sessionStorage.getItem(PLACES_KEY)));
let current = null;
let isGoingBack = false;
let focused = null; // A browser may take the focus away as the address changes.

const main = () => document.querySelector('main');
const keyed = (key) => (key ? main().querySelector(`[data-key="${CSS.escape(key)}"]`) : main());
const topOf = (element) => element.getBoundingClientRect().top;

function measure() {
  const owner = focused?.closest('main [data-key], main');
  const row = [...main().querySelectorAll('tr[data-key], .card')].find((each) => topOf(each) >= 0);
  const anchor = (scrollY > 0 && row) || main();
  return {
    focus: owner && { key: owner.dataset.key, index: [...owner.querySelectorAll(CONTROLS)].indexOf(focused) },
    scroll: scrollY > 0 && { key: anchor.dataset.key, top: topOf(anchor) },
    note: current.view.note,
  };
}

function restore({ focus, scroll }) {
  if (focus) keyed(focus.key)?.querySelectorAll(CONTROLS)[focus.index]?.focus({ preventScroll: true });
  const anchor = scroll && keyed(scroll.key);
  if (anchor) scrollBy(0, topOf(anchor) - scroll.top);
}

function remember() {
  if (!current || current.place) return; // It was left before it could be drawn.
  places.delete(current.hash);
  places.set(current.hash, measure());
  if (places.size > MAX_PLACES) places.delete(places.keys().next().value);
}

function begin(place) {
  current?.life.abort();
  const life = new AbortController();
  const begun = { hash: location.hash, life, place };
  begun.view = {
    query: Object.fromEntries(new URLSearchParams(location.hash.split(/\?(.*)/)[1])),
    signal: life.signal,
    note: place?.note, // The page's own, kept with the place.
    drawn() {
      if (begun.place) restore(begun.place);
      begun.place = null;
    },
  };
  current = begun;
  return begun.view;
}

// Starts the view of the present address. list is the address of its section's list, and the view's
// back is that list as the user last filtered it.
export function openView(list) {
  remember();
  const isReturn = isGoingBack || history.state !== null;
  const isFiltered = (hash) => hash?.startsWith(`${list}?`);
  const last = current?.hash.startsWith(`${list}/`) ? current.view.back : current?.hash;
  const back = history.state?.back ?? (isFiltered(last) ? last : list);
  history.replaceState({ back }, '');
  isGoingBack = false;
  return Object.assign(begin(isReturn && places.get(location.hash)), { back });
}

// Moves to another address, while the page itself stays.
export function changeView(hash, isNewStep) {
  remember();
  history[isNewStep ? 'pushState' : 'replaceState']({}, '', hash);
  return begin();
}

export function closeViews() {
  current?.life.abort();
  current = null;
  places.clear();
  sessionStorage.removeItem(PLACES_KEY);
}

export const viewSignal = () => current.life.signal;
export const expectReturn = () => { isGoingBack = true; };

history.scrollRestoration = 'manual';
addEventListener('focusin', ({ target }) => { focused = target; });
addEventListener('pagehide', () => {
  remember();
  if (current) sessionStorage.setItem(PLACES_KEY, JSON.stringify([...places]));
});
