// A body's values as tables, with what a visitor typed into a form first.
import { h } from '../base/dom.js';
import { number, visible } from '../base/format.js';
import { leavesOf } from '../base/json.js';
import { pairs } from '../parts/widgets.js';

const MAX_FIELDS = 1000;
const MAX_NAME_CHARACTERS = 200;

// Where senders keep a form's values, by the event's type.
const FORM_PATHS = new Map([
  ['form.submitted', ['data', 'values']],
  ['form.submission', ['data']],
  ['interface.submitted', ['data']],
]);

function nameOf(path) {
  const steps = path.map((step, index) => {
    if (typeof step === 'number') return `[${step}]`;
    return index ? `.${step}` : step;
  });
  const name = steps.join('') || '(value)';
  return name.length > MAX_NAME_CHARACTERS ? `…${name.slice(-MAX_NAME_CHARACTERS)}` : name;
}

function table(title, fields) {
  const value = ({ text, kind }) => (
    text === '' ? h('span.muted', 'empty') : h(`bdi.${kind}`, visible(text)));
  return fields.length > 0 && h('section.fields', h('h3', title),
    pairs(title, fields.map((field) => [visible(nameOf(field.path)), value(field)])));
}

// fields may be long, so only its start is read.
function tables(fields, formPath) {
  const form = [];
  const others = [];
  let isCut = false;
  for (const field of fields) {
    isCut = form.length + others.length === MAX_FIELDS;
    if (isCut) break;
    const isInForm = field.path.length > formPath?.length && formPath.every((step, index) => field.path[index] === step);
    if (isInForm) form.push({ ...field, path: field.path.slice(formPath.length) });
    else others.push(field);
  }
  return [
    table('Form values', form),
    table(form.length ? 'Other fields' : 'Fields', others),
    isCut && h('p.note', `These are the first ${number(MAX_FIELDS)} fields. Raw has them all.`),
  ];
}

export const jsonFields = (tokens, type) => tables(leavesOf(tokens), FORM_PATHS.get(type));

export function formFields(encoded) {
  const fields = [...new URLSearchParams(encoded)];
  return tables(fields.map(([name, text]) => ({ path: [name], text, kind: 'string' })), []);
}
