// What the pages of one event and of one rejected request share.
import * as api from '../base/api.js';
import { h, update } from '../base/dom.js';
import { keepFresh } from '../base/live.js';
import { expectReturn } from '../base/view.js';
import { icon } from '../parts/icons.js';
import { failure, heading, isPassing, outdated, pairs, panel } from '../parts/widgets.js';
import { showBody } from './body.js';
import { inPieces } from './long-text.js';

function headersPanel(headers) {
  const rows = headers.map(({ name, value }) => [inPieces(name), h('bdi', inPieces(value))]);
  return panel('Headers', h('div.headers', pairs('Headers', rows)));
}

// draw(details, view) returns the heading's title, subtitle and actions; lead, which goes above the
// body; facts, as table rows; and beside, which goes above those.
export function detailsPage(listTitle, view, path, draw) {
  const [top, lead, body, side] = [h('div.stack'), h('div.stack'), h('section.panel.body'), h('div.stack')];
  const columns = h('div.columns', h('div.stack', lead, body), side);
  let parts;
  keepFresh(view.signal, async (signal) => {
    const details = await api.get(path, {}, signal);
    parts = draw(details, view);
    update(top, heading(parts.title, parts.subtitle, parts.actions));
    update(lead, parts.lead);
    update(side, parts.beside, panel('Details', pairs('Details', parts.facts)), headersPanel(details.headers));
    columns.classList.remove('stale');
    if (details.damaged) update(body, h('p.note', 'The body of a damaged event is not shown.'));
    else if (!body.hasChildNodes()) await showBody(body, path, details, signal);
    view.drawn();
  }, (error) => {
    if (!isPassing(error)) parts = null;
    update(top, parts ? heading(parts.title, outdated(error)) : failure(error));
    columns.classList.add('stale');
    if (!parts) for (const part of [lead, body, side]) update(part);
  });
  return [h('a.back', { href: view.back, onclick: expectReturn }, icon('back'), listTitle), top, columns];
}
