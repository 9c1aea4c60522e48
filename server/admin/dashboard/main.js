// The frame, and which page it holds.
import * as api from './base/api.js';
import { h } from './base/dom.js';
import { closeViews, openView } from './base/view.js';
import { eventPage } from './pages/event.js';
import { eventsPage } from './pages/events.js';
import { overviewPage } from './pages/overview.js';
import { rejectionPage } from './pages/rejection.js';
import { rejectionsPage } from './pages/rejections.js';
import { signInPage } from './pages/sign-in.js';
import { watchHealth } from './parts/health.js';
import { icon } from './parts/icons.js';
import { link } from './parts/widgets.js';

// #/SECTION is a list, and #/SECTION/ENDPOINT/KEY one of its entries. path is the API's name for it.
const SECTIONS = [
  { name: 'overview', title: 'Overview', list: overviewPage },
  { name: 'events', path: 'events', title: 'Events', list: eventsPage, details: eventPage },
  { name: 'rejected', path: 'refusals', title: 'Rejected', list: rejectionsPage, details: rejectionPage },
];

const app = document.getElementById('app');
let session = new AbortController();

function showPage() {
  const [, name, endpoint, key] = location.hash.split('?')[0].split('/');
  const section = SECTIONS.find((each) => [each.name, each.path].includes(name)) ?? SECTIONS[0];
  const list = link([section.name]);
  const view = openView(list);
  document.title = `${section.title} · webhook-receiver`;
  for (const anchor of app.querySelectorAll('nav.sections a')) anchor.ariaCurrent = anchor.hash === list ? 'page' : null;
  const main = h('main.stack', { tabindex: -1 }, key && section.details
    ? section.details(view, `${section.path}/${encodeURIComponent(endpoint)}/${encodeURIComponent(key)}`)
    : section.list(view));
  app.querySelector('main').replaceWith(main);
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
}

function showFrame() {
  session = new AbortController();
  const light = h('div');
  const banners = h('div.stack.problems', { role: 'status' });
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
  closeViews();
  document.title = 'Sign in · webhook-receiver';
  app.replaceChildren(signInPage(reason, showFrame));
  app.querySelector('input').focus();
}

addEventListener('signedout', ({ detail }) => showSignIn(detail));
if (api.isSignedIn()) showFrame();
else showSignIn();
