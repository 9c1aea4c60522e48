// Numbers, times and foreign text, as people read them.

export const number = (value) => value.toLocaleString('en-US');
export const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? '' : 's'}`;
export const sum = (counts) => counts.reduce((total, count) => total + count, 0);
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

function scaled(value, units) {
  const [step, name] = units.findLast(([least]) => value >= least) ?? units[0];
  const amount = value / step;
  return `${Number(amount.toFixed(amount < 10 ? 1 : 0))} ${name}`;
}

const TIME_UNITS = [[1, 'ms'], [1e3, 's'], [6e4, 'min'], [36e5, 'h'], [864e5, 'd']];
const SIZE_UNITS = [[1, 'B'], [2 ** 10, 'KB'], [2 ** 20, 'MB'], [2 ** 30, 'GB']];

export const duration = (ms) => scaled(ms, TIME_UNITS);
export const size = (bytes) => scaled(bytes, SIZE_UNITS);

export function relative(when, now = Date.now()) {
  const ms = Math.abs(now - when);
  if (when <= now + 1000 && ms < 5000) return 'just now';
  const [step, name] = TIME_UNITS.findLast(([least]) => ms >= least);
  const text = `${Math.floor(ms / step)} ${name}`;
  return when > now ? `in ${text}` : `${text} ago`;
}

const DATE_AND_TIME = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'long' });
const TIME_OF_DAY = new Intl.DateTimeFormat(undefined, { timeStyle: 'short' });

export const dateAndTime = (when) => DATE_AND_TIME.format(when);
export const timeOfDay = (when) => TIME_OF_DAY.format(when);

// Characters that would be unseen, or would reorder the text around them, are spelled out. Those
// that hold an emoji together are seen in its shape.
const UNSEEN = /(?![\t\n]|\r\n)[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{DI}\u2800]/u;
const JOINED_EMOJI = /\p{ExtPict}[\ufe0f\p{EMod}]?(?:\u200d\p{ExtPict}[\ufe0f\p{EMod}]?){0,4}|[#*\d]\ufe0f\u20e3/u;
const EMOJI_OR_UNSEEN = new RegExp(`(${JOINED_EMOJI.source})|${UNSEEN.source}`, 'gu');

const escaped = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;

export const visible = (text) => text.replace(EMOJI_OR_UNSEEN, (found, emoji) => emoji ?? found.replace(/./gs, escaped));

// For foreign text that has one line to stand on.
export function brief(text, most = 200) {
  return text.length > most ? `${visible(text.slice(0, most).replace(/\p{Cs}$/u, ''))}…` : visible(text);
}

export const asFileName = (text) => text.replace(/[^\w-]+/g, '-').replace(/^-|-$/g, '').slice(0, 100);
export const sentence = (text) => capital(text).replace(/\.?$/, '.');

// "a, b, c and 147 more"
export function some(names, most = 3) {
  return names.slice(0, most).join(', ') + (names.length > most ? ` and ${number(names.length - most)} more` : '');
}

export const withoutColours = (output) => output.replace(/\x1b\[[0-9;]*m/g, '');
