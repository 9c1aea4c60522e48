// A body's values as tables, with what a visitor typed into a form first.
import { h } from '../base/dom.js';
import { number, visible } from '../base/format.js';
import { leavesOf } from '../base/json.js';
import { pairs } from '../parts/widgets.js';
import { folded, inPieces } from './long-text.js';

const MAX_FIELDS = 1000;
const MAX_NAME_CHARACTERS = 200;

function nameOf(path) {
  const steps = path.map((step, index) => {
    if (typeof step === 'number') return `[${step}]`;
    return index ? `.${step}` : step;
  });
  const name = steps.join('') || '(value)';
  return name.length > MAX_NAME_CHARACTERS ? `…${name.slice(-MAX_NAME_CHARACTERS)}` : name;
}

function value({ text, kind }) {
  return text === '' ? h('span.muted', 'empty') : folded(h(`bdi.${kind}`, inPieces(text)), text);
}

// groupOf(field) gives the title of its table, and how many steps of its path that title stands for; or
// false to leave it out. fields may be long, so only its start is read.
function tables(fields, groupOf = () => ['Fields', 0]) {
  const groups = new Map([['Form values', []]]);
  let count = 0;
  for (const field of fields) {
    const [title, steps] = groupOf(field) || [];
    if (!title) continue;
    if (++count > MAX_FIELDS) break;
    if (!groups.has(title)) groups.set(title, []);
    groups.get(title).push([visible(nameOf(field.path.slice(steps))), value(field)]);
  }
  return [
    [...groups].map(([title, rows]) => rows.length > 0 && h('section.fields', h('h3', title), pairs(title, rows))),
    count > MAX_FIELDS && h('p.note', `These are the first ${number(MAX_FIELDS)} fields. Raw has them all.`),
  ];
}

export const jsonFields = (tokens) => tables(leavesOf(tokens));
export const pairFields = (list) => tables(list.map(([name, text]) => ({ path: [name], text, kind: 'string' })));

// tokens are those of a form in the receiver's one shape: { form, fields, meta, test }.
export function formFields(tokens) {
  const groups = { fields: ['Form values', 1], meta: ['Other fields', 1] };
  const isSet = (text) => !['', '{}', 'false'].includes(text); // The shape has these members even if nothing was sent.
  return tables(leavesOf(tokens), ({ path, text }) => (path.length > 1 ? groups[path[0]] : isSet(text) && ['Other fields', 0]));
}
