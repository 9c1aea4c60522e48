// Fetches one page of events, over several calls if a search is slow.
import * as api from '../base/api.js';
import { link } from '../parts/widgets.js';

const PAGE_EVENTS = 50;
const MAX_CALLS = 30; // each takes up to a second

// Yields the page as it fills: { events, newer, older, isPartial, isSearching }. newer and older
// are cursors to its neighbours. A partial page is short because the search has not got further.
export async function* fillPage(query, signal) {
  const { endpoint, state, type, search, since, before, after } = query;
  const [order, cursor] = after ? ['oldest', 'after'] : ['newest', 'before'];
  let events = [];
  let next = after ?? before;
  for (let calls = 1, isSearching = true; isSearching; calls++) {
    const limit = PAGE_EVENTS - events.length;
    const found = await api.post('events/search',
      { endpoint, state, type, search, since, order, limit, [cursor]: next }, signal);
    events = [...events, ...found.events];
    ({ next } = found);
    if (after && !next) { // back at the top, which is the live page
      delete query.after;
      history.replaceState(null, '', link(['events'], query));
      yield* fillPage(query, signal);
      return;
    }
    const isPartial = Boolean(next) && events.length < PAGE_EVENTS;
    isSearching = isPartial && calls < MAX_CALLS;
    const turn = events[0]?.position;
    yield after
      ? { events: events.toReversed(), newer: next, older: turn ?? after, isPartial, isSearching }
      : { events, newer: before && (turn ?? before), older: next, isPartial, isSearching };
  }
}
