// Foreign text of any length.
import { h } from '../base/dom.js';
import { number, plural, visible } from '../base/format.js';

const FOLDED_FROM = { lines: 80, characters: 8000 };
const LONG_WORD = /(?<![^ \n])([^ \n]{1000,})/u;

// The time that a browser takes to wrap a word grows with the square of its length, so a long one
// is set in pieces.
export function inPieces(text) {
  return visible(text).split(LONG_WORD).map((part, index) => (
    index % 2 ? part.match(/.{1,1000}/gsu).map((piece) => h('span.piece', piece)) : part));
}

// element shows text. If that is very long, only its start is seen until the user asks for the rest.
export function folded(element, text) {
  const lines = text.split('\n').length;
  if (lines < FOLDED_FROM.lines && text.length < FOLDED_FROM.characters) return element;
  const amount = lines < FOLDED_FROM.lines ? plural(text.length, 'character') : `${number(lines)} lines`;
  return h('div.fold', element, h('details', h('summary', `Show all ${amount}`)));
}

export const codeBlock = (text) => folded(h('pre', inPieces(text)), text);
