// The frame, and which page it holds.
import * as api from './base/api.js';
import { h } from './base/dom.js';
import { eventPage } from './pages/event.js';
import { eventsPage } from './pages/events.js';
import { watchHealth } from './parts/health.js';
import { icon } from './parts/icons.js';
import { overviewPage } from './pages/overview.js';
import { refusalPage } from './pages/rejection.js';
import { refusalsPage } from './pages/rejections.js';
import { signInPage } from './pages/sign-in.js';
import { link } from './parts/widgets.js';

// #/SECTION is a list, and #/SECTION/ENDPOINT/KEY one of its entries.
const SECTIONS = [
  { name: 'overview', title: 'Overview', list: overviewPage },
  { name: 'events', title: 'Events', list: eventsPage, details: eventPage },
  { name: 'refusals', title: 'Refusals', list: refusalsPage, details: refusalPage },
];

const app = document.getElementById('app');
let session = new AbortController();
let visit = new AbortController();

function showPage(change) {
  visit.abort();
  visit = new AbortController();
  const [path, query] = location.hash.split(/\?(.*)/);
  const [, name, endpoint, key] = path.split('/');
  const section = SECTIONS.find((each) => each.name === name) ?? SECTIONS[0];
  const page = (key && section.details) || section.list;
  document.title = `${section.title} · webhook-receiver`;
  for (const anchor of app.querySelectorAll('nav.sections a')) {
    anchor.ariaCurrent = anchor.hash === link([section.name]) ? 'page' : null;
  }
  const list = link([section.name]);
  const previous = change ? new URL(change.oldURL).hash : list;
  const main = h('main.stack', { tabindex: -1 }, page({
    endpoint: encodeURIComponent(endpoint),
    key: encodeURIComponent(key),
    query: Object.fromEntries(new URLSearchParams(query)),
    back: previous.startsWith(`${list}?`) ? previous : list, // with its filters
    signal: visit.signal,
  }));
  app.querySelector('main').replaceWith(main);
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
}

function showFrame() {
  session = new AbortController();
  const light = h('div');
  const banners = h('div.stack', { role: 'status' });
  app.replaceChildren(h('div.frame',
    h('header.side',
      h('div.brand', h('img', { src: 'logo.svg', alt: '', width: 24, height: 24 }), 'webhook-receiver'),
      h('nav.sections', SECTIONS.map(({ name, title }) => h('a', { href: link([name]) }, icon(name), title))),
      light,
      h('button', { onclick: () => api.signOut() }, icon('leave'), 'Sign out')),
    h('div.content.stack', banners, h('main'))));
  watchHealth(light, banners, session.signal);
  addEventListener('hashchange', showPage, { signal: session.signal });
  showPage();
}

function showSignIn(reason) {
  session.abort();
  visit.abort();
  document.querySelector('dialog')?.close();
  document.title = 'Sign in · webhook-receiver';
  app.replaceChildren(signInPage(reason, showFrame));
  app.querySelector('input').focus();
}

addEventListener('signedout', ({ detail }) => showSignIn(detail));
if (api.isSignedIn()) showFrame();
else showSignIn();
