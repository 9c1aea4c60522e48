// The small parts that several pages share.
import { withQuery } from '../base/api.js';
import { h } from '../base/dom.js';
import { capital, dateAndTime, relative, sentence, visible } from '../base/format.js';
import { icon } from './icons.js';

export const STATES = ['pending', 'running', 'retrying', 'dead', 'done', 'ignored', 'skipped'];

const TONES = {
  running: 'active', retrying: 'warn', retry: 'warn', paused: 'warn', stale: 'warn', stuck: 'warn',
  silent: 'warn', unserved: 'warn', done: 'good', authentic: 'good', dead: 'bad', refused: 'bad', full: 'bad', damaged: 'bad',
};

export const toneOf = (state) => TONES[state] ?? 'plain';
export const badge = (state, label = capital(state)) => h(`span.badge.${toneOf(state)}`, label);
export const stateBadge = ({ state, damaged }) => badge(damaged ? 'damaged' : state);

// The address of a page: link(['events'], { state: 'dead' }).
export const link = (steps, parameters) => withQuery(`#/${steps.join('/')}`, parameters);

export function button(label, iconName, onclick, tone = 'plain') {
  return h(`button.button.${tone}`, { type: 'button', onclick }, icon(iconName), label);
}

// options is a list of [value, label].
export function choice(label, options, chosen, choose) {
  return h('div.choice', { role: 'group', 'aria-label': label },
    options.map(([value, text]) => h('button',
      { type: 'button', 'aria-pressed': String(value === chosen), onclick: () => choose(value) }, text)));
}

export function select(label, name, options, chosen) {
  const isKnown = !chosen || options.some(([value]) => value === chosen);
  return h('select', { name, 'aria-label': label },
    [...options, ...isKnown ? [] : [[chosen, chosen]]].map(([value, text]) => (
      h('option', { value, selected: value === chosen, 'data-key': value }, text))));
}

export function time(text) {
  const when = Date.parse(text);
  return h('time', { datetime: text, title: dateAndTime(when) }, relative(when));
}

export const fullTime = (text) => [dateAndTime(Date.parse(text)), h('div.muted', time(text))];

// The server puts commands between backticks. Its sentences may quote a request, as by an event's id.
export const withCode = (text) => visible(text).split('`').map((piece, index) => (index % 2 ? h('code', piece) : piece));

// rows is a list of [name, value].
export function pairs(label, rows) {
  return h('table.pairs', { 'aria-label': label }, h('tbody', rows.filter(Boolean).map(([name, value]) => (
    h('tr', h('th', { scope: 'row' }, h('bdi', name)), h('td', value))))));
}

export const panel = (title, ...content) => h('section.panel', h('header', h('h2', title)), content);

export function heading(title, subtitle, ...actions) {
  return h('header.heading',
    h('div', h('h1', title), subtitle && h('p.muted', subtitle)),
    h('div.actions', actions));
}

export function empty(iconName, title, ...text) {
  return h('div.panel.empty', { 'data-key': 'empty' }, icon(iconName), h('h2', title), h('p', text));
}

export function banner(tone, title, ...content) {
  return h(`div.banner.${tone}`, { 'data-key': title }, icon(tone === 'good' ? 'check' : 'warning'), h('div', h('strong', title), h('p', content)));
}

export const isPassing = (error) => !error.status || error.status >= 500;
export const outdated = (error) => h('span.outdated', `Not up to date. ${sentence(error.message)}`);

export function failure(error) {
  const title = error.status === 404 ? 'Not found' : 'This cannot be shown now';
  return empty('warning', title, withCode(sentence(error.message)), isPassing(error) && ' The page keeps trying.');
}
