// A row of filters above a list. They live in the address, so a reload or a link keeps them.
import { h, update } from '../base/dom.js';
import { link, select } from '../parts/widgets.js';

const TYPING_MS = 300;
const AGES = [['', 'Any time'], ['1h', 'Last hour'], ['1d', 'Last day'], ['7d', 'Last 7 days']];

// Calls show(query, signal) now and after each change. The signal ends with that query.
export function filterBar(section, { query, signal }, controls, show) {
  let current = new AbortController();
  let timer;

  function apply() {
    clearTimeout(timer);
    current.abort();
    current = new AbortController();
    const changed = Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, value.trim()]));
    history.replaceState(null, '', link([section], changed));
    show(changed, current.signal);
  }

  const form = h('form.filters', {
    role: 'search',
    onsubmit: (event) => event.preventDefault(),
    onchange: ({ target }) => {
      if (target.tagName === 'SELECT') apply();
    },
    oninput: () => {
      clearTimeout(timer);
      timer = setTimeout(apply, TYPING_MS);
    },
  }, controls);
  signal.addEventListener('abort', () => {
    clearTimeout(timer);
    current.abort();
  });
  show(query, current.signal);
  return form;
}

export const ageSelect = (chosen) => select('Received', 'since', AGES, chosen);

export function endpointSelect(chosen, endpoints = []) {
  const options = endpoints.map(({ endpoint }) => [endpoint, endpoint]);
  return select('Endpoint', 'endpoint', [['', 'All endpoints'], ...options], chosen);
}

export function offerEndpoints(menu, endpoints) {
  update(menu, [...endpointSelect(menu.value, endpoints).children]);
}
