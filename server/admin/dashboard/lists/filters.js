// A row of filters above a list. They live in the address, so a reload, a link and Back keep them.
import * as api from '../base/api.js';
import { h, update } from '../base/dom.js';
import { changeView } from '../base/view.js';
import { icon } from '../parts/icons.js';
import { link, select } from '../parts/widgets.js';

const TYPING_MS = 300;
const PERIODS = [['', 'Any time'], ['1h', 'Last hour'], ['1d', 'Last day'], ['7d', 'Last 7 days'], ['dates', 'Between dates']];

// Calls show(view) now and after each change. What is typed in one go is one step for Back.
export function filterBar(section, first, controls, show) {
  let view = first;
  let typedIn = null;
  let timer;

  function apply(control) {
    clearTimeout(timer);
    const filters = Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, value.trim()]));
    if (filters.since !== 'dates') Object.assign(filters, { from: '', to: '' });
    const hash = link([section], filters);
    if (view.signal.aborted || hash === location.hash) return;
    view = changeView(hash, control !== typedIn);
    typedIn = control.tagName === 'INPUT' ? control : null;
    show(view);
  }

  const form = h('form.filters', {
    role: 'search',
    onsubmit: (event) => event.preventDefault(),
    onchange: ({ target }) => {
      if (target.tagName === 'SELECT') apply(target);
    },
    oninput: ({ target }) => {
      clearTimeout(timer);
      timer = setTimeout(apply, TYPING_MS, target);
    },
  }, controls);
  form.addEventListener('focusout', () => { typedIn = null; });
  show(view);
  return form;
}

export function searchField(label, name, value, placeholder) {
  return h('div.search', icon('search'),
    h('input', { type: 'search', name, value, 'aria-label': label, placeholder, autocomplete: 'off' }));
}

export function periodFields({ since, from, to }) {
  const day = (label, name, value) => h('label.day', label, h('input', { type: 'date', name, value }));
  return [select('Received', 'since', PERIODS, since), day('From', 'from', from), day('To', 'to', to)];
}

// The API's since and until. The days are the user's own, and both are included.
export function periodOf({ since, from, to }) {
  function startOf(day, daysLater) {
    const start = new Date(`${day}T00:00`);
    start.setDate(start.getDate() + daysLater);
    return start.getTime() > 0 ? start.toISOString() : undefined;
  }
  return since === 'dates' ? { since: from && startOf(from, 0), until: to && startOf(to, 1) } : { since };
}

// Returns the menu, and a function that gives the receiver's endpoints. Its first call fills the menu.
export function endpointMenu(chosen) {
  const menuOf = (endpoints, value) => select('Endpoint', 'endpoint', [['', 'All endpoints'],
    ...endpoints.map(({ endpoint }) => [endpoint, endpoint]).sort()], value);
  const menu = menuOf([], chosen);
  let endpoints;
  return [menu, async (signal) => {
    if (!endpoints) {
      ({ endpoints } = await api.get('receiver', {}, signal));
      update(menu, [...menuOf(endpoints, menu.value).children]);
    }
    return endpoints;
  }];
}
