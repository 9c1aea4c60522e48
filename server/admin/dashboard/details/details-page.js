// What the pages of one event and of one refusal share.
import * as api from '../base/api.js';
import { showBody } from './body.js';
import { h, update } from '../base/dom.js';
import { visible } from '../base/format.js';
import { keepFresh } from '../base/live.js';
import { backLink, failure, pairs, panel } from '../parts/widgets.js';

function headersPanel(headers) {
  const rows = headers.map(({ name, value }) => [visible(name), h('bdi', visible(value))]);
  return panel('Headers', h('div.headers', pairs('Headers', rows)));
}

// draw(details, back) returns { top, lead, facts }: the heading, what goes above the body, and table rows.
export function detailsPage(section, label, { endpoint, key, back, signal }, draw) {
  const path = `${section}/${endpoint}/${key}`;
  const [top, lead, body, side] = [h('div.stack'), h('div.stack'), h('section.panel.body'), h('div.stack')];
  keepFresh(signal, async () => {
    const details = await api.get(path, {}, signal);
    const parts = draw(details, back);
    update(top, parts.top);
    update(lead, parts.lead);
    update(side, panel('Details', pairs('Details', parts.facts)), headersPanel(details.headers));
    if (!body.hasChildNodes()) await showBody(body, `${path}/body`, details, signal);
  }, (error) => {
    update(top, failure(error));
    for (const part of [lead, body, side]) update(part);
  });
  return [backLink(label, back), top, h('div.columns', h('div.stack', lead, body), side)];
}
