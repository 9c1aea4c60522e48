// Fetches one page of a list, over several calls if a search is slow. A page is all that lies on one
// side of a position, up to its size, so its neighbours join it exactly whatever arrives or goes.

const PAGE_ROWS = 50;
const MAX_CALLS = 30; // each takes up to a second

export const beside = (position, step) => String(BigInt(position) + BigInt(step));

// find(cursor) gives { rows, next }, and any other members are passed on. Yields the page as it
// fills: { rows, newer, older, isPartial, isSearching }. newer and older are cursors to its
// neighbours. A partial page is short because the search has not got further.
export async function* fillPage(find, { before, after }) {
  const [order, cursor] = after ? ['oldest', 'after'] : ['newest', 'before'];
  let rows = [];
  let next = after ?? before;
  for (let calls = 1, isSearching = true; isSearching; calls++) {
    const found = await find({ order, limit: PAGE_ROWS - rows.length, [cursor]: next });
    rows = [...rows, ...found.rows];
    ({ next } = found);
    const isPartial = Boolean(next) && rows.length < PAGE_ROWS;
    isSearching = isPartial && calls < MAX_CALLS;
    yield after
      ? { ...found, rows: rows.toReversed(), newer: next, older: beside(after, 1), isPartial, isSearching }
      : { ...found, rows, newer: before && beside(before, -1), older: next, isPartial, isSearching };
  }
}

// Brings a page's rows up to date, each in its place, except for those in kept. One that has gone is
// marked isGone, and hasMore says whether the page would now have others.
export async function refreshInPlace(find, page, kept) {
  const before = page.newer && beside(page.newer, 1);
  const found = await find({ order: 'oldest', limit: 4 * PAGE_ROWS, after: beside(page.rows.at(-1).position, -1), before });
  const fresh = new Map(found.rows.map((row) => [row.position, row]));
  const rows = page.rows.map((row) => {
    const wasReached = !found.next || BigInt(row.position) <= BigInt(found.next);
    const current = fresh.get(row.position) ?? { ...row, isGone: wasReached };
    fresh.delete(row.position);
    return kept.has(row.position) ? row : current;
  });
  return { ...found, rows, newer: page.newer, older: page.older, isPartial: page.isPartial, hasMore: fresh.size > 0 };
}
