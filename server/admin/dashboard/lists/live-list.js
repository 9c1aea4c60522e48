// A page of rows that follows the store, but holds still while the user is at it.
import { h, hasFocus, isInUse, update } from '../base/dom.js';
import { dateAndTime, plural } from '../base/format.js';
import { keepFresh, refreshNow } from '../base/live.js';
import { icon } from '../parts/icons.js';
import { failure, heading, isPassing, link, outdated } from '../parts/widgets.js';
import { beside, fillPage, refreshInPlace } from './paging.js';

const SLOW_MS = 2000; // A list that takes longer is refreshed too seldom to be called live.

function pager({ section, noun }, { before, after, ...filters }, { rows, newer, older, isPartial }) {
  const turn = (cursor, ...label) => h('a.button', { href: link([section], { ...filters, ...cursor }) }, label);
  const isUnfinished = isPartial && !after;
  return (rows.length > 0 || older || newer) && h('nav.pager', { 'aria-label': 'Pages' },
    h('span.muted', plural(rows.length, noun), isUnfinished && ` back to ${dateAndTime(Number(older) / 1000)}`),
    (before || after) && turn({}, 'Newest'),
    newer && turn({ after: newer }, icon('back'), 'Newer'),
    older && turn({ before: older }, isUnfinished ? 'Search further' : 'Older', icon('forward')));
}

// The arrow keys lead from row to row.
function stepThroughRows(event) {
  const row = event.target.closest('tbody tr');
  const other = { ArrowUp: row?.previousElementSibling, ArrowDown: row?.nextElementSibling }[event.key];
  if (!other) return;
  event.preventDefault();
  (other.querySelector(event.target.tagName) ?? other.querySelector('a')).focus();
}

export const listParts = () => ({ top: h('div.list-top'), results: h('div.stack.results', { onkeydown: stepThroughRows }) });

// list has the section, title and noun of its rows, and these functions:
//   find(cursor, signal)       as for fillPage
//   actions(page)              the heading's buttons
//   draw(page, picked, redraw) the rows; picked maps the positions of the selected ones to those rows
export function showList(list, { top, results }, view) {
  const { query } = view;
  const picked = new Map();
  let page;
  let fault;
  let isSlow = false;
  let actions = 0; // After each, the list starts afresh, even under the pointer.
  let actionsShown = 0;

  const table = () => results.querySelector('table');
  const isHeld = () => actions === actionsShown && (picked.size > 0 || isInUse(table()));

  function startAfresh() {
    actions++;
    picked.clear();
    refreshNow();
  }

  function subtitle() {
    if (fault) return outdated(fault);
    if (page.isSearching) return 'Searching…';
    if (page.hasMore) return ['More have arrived. ', h('button.link', { onclick: startAfresh }, 'Show them')];
    if (picked.size) return 'Selected rows are not updated.';
    return isSlow ? `As of ${dateAndTime(page.loadedMs)}.` : 'Newest first, updated live.';
  }

  function draw() {
    const focusedRow = [...results.querySelectorAll('tbody tr')].findIndex(hasFocus);
    update(top, heading(list.title, subtitle(), list.actions(page)));
    update(results, list.draw(page, picked, draw), pager(list, query, page));
    results.classList.toggle('stale', Boolean(fault));
    if (focusedRow >= 0 && !hasFocus(results)) {
      const links = results.querySelectorAll('tbody .subject a');
      (links[focusedRow] ?? links[links.length - 1])?.focus({ preventScroll: true });
    }
    view.drawn();
  }

  function show(loaded, started) {
    page = { ...loaded, loadedMs: Date.now() };
    fault = null;
    isSlow = performance.now() - started > SLOW_MS;
    view.note = page.rows[0]?.position;
    draw();
  }

  // On a return to the newest page, it starts with the row that it started with before.
  async function load(find) {
    const started = performance.now();
    const actionsSeen = actions;
    const isFirst = !page;
    const start = isFirst && !query.before && !query.after && view.note;
    if (!isFirst && isHeld()) {
      const refreshed = await refreshInPlace(find, page, picked);
      if (actions === actionsSeen) show(refreshed, started);
      return;
    }
    for await (const loaded of fillPage(find, start ? { before: beside(start, 1) } : query)) {
      if (!isFirst && (isHeld() || actions !== actionsSeen)) return refreshNow();
      if (!isFirst && loaded.isSearching) continue; // A refresh never takes rows away.
      show(start ? { ...loaded, newer: null } : loaded, started);
    }
    actionsShown = actionsSeen;
    if (start) refreshNow();
  }

  function fail(error) {
    fault = error;
    if (page && isPassing(error)) return draw();
    page = null;
    picked.clear();
    update(top, heading(list.title, 'Not up to date.'));
    update(results, failure(error));
  }

  update(top, heading(list.title, query.search ? 'Searching…' : 'Loading…'));
  update(results); // The rows of other filters must not be taken for these.
  results.classList.remove('stale');
  addEventListener('acted', startAfresh, { signal: view.signal });
  keepFresh(view.signal, (signal) => load((cursor) => list.find(cursor, signal)), fail);
}
