// A request's body, in each form that suits it: fields, indented JSON, raw text or bytes.
import * as api from '../base/api.js';
import { h, update } from '../base/dom.js';
import { formFields, jsonFields } from './fields.js';
import { size, visible } from '../base/format.js';
import { indented, tokensOf } from '../base/json.js';
import { act } from '../parts/notices.js';
import { button, choice, codeBlock } from '../parts/widgets.js';

const MAX_LAID_OUT_BYTES = 512 * 1024;
const PREVIEW_BYTES = 32 * 1024;
const MAX_DUMP_BYTES = 2048;
const MAX_COLOURED_TOKENS = 20000;

// A body that was cut may end inside a character; a stream holds that one back.
function textOf(bytes, isCut) {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes, { stream: isCut });
  } catch {
    return null;
  }
}

function dump(bytes) {
  const hex = (value, width) => value.toString(16).padStart(width, '0');
  const letter = (byte) => (byte >= 32 && byte < 127 ? String.fromCharCode(byte) : '.');
  const lines = [];
  for (let start = 0; start < Math.min(bytes.length, MAX_DUMP_BYTES); start += 16) {
    const row = [...bytes.subarray(start, start + 16)];
    const codes = row.map((byte) => hex(byte, 2)).join(' ').padEnd(47);
    lines.push(`${hex(start, 4)}  ${codes}  ${row.map(letter).join('')}`);
  }
  return h('pre.dump', { tabindex: 0 }, lines.join('\n'));
}

function prettyJson(tokens) {
  const pieces = [...indented(tokens)];
  if (pieces.length > MAX_COLOURED_TOKENS) {
    return codeBlock(visible(pieces.map(({ text }) => text).join('')));
  }
  return codeBlock(pieces.map(({ text, kind }) => h(`span.${kind}`, visible(text))));
}

// Returns the forms by name, best first, each as a function that draws it.
function formsOf(bytes, { type, headers, body_bytes: total }) {
  if (total === 0) return { Raw: () => h('p.note', 'The body is empty.') };
  const isCut = bytes.length < total;
  const start = (shown) => shown < total && ` This is its first ${size(shown)}; download it for the rest.`;
  const text = textOf(bytes, isCut);
  if (text === null) {
    return { Bytes: () => [h('p.note', 'The body is not UTF-8 text.', start(MAX_DUMP_BYTES)), dump(bytes)] };
  }
  const Raw = () => codeBlock(visible(text));
  if (isCut) return { Raw: () => [h('p.note', 'The body is too large to lay out.', start(bytes.length)), Raw()] };
  const tokens = tokensOf(text);
  if (tokens) return { Fields: () => jsonFields(tokens, type), JSON: () => prettyJson(tokens), Raw };
  const isForm = headers.some(({ name, value }) => /^content-type: .*x-www-form-urlencoded/i.test(`${name}: ${value}`));
  return isForm ? { Fields: () => formFields(text), Raw } : { Raw };
}

async function download(path, name) {
  const href = URL.createObjectURL(new Blob([await api.bytes(path)], { type: 'application/octet-stream' }));
  h('a', { href, download: name }).click();
  URL.revokeObjectURL(href);
}

// Loads the body at path and draws it into panel. subject is its event or refusal.
export async function showBody(panel, path, subject, signal) {
  const limit = subject.body_bytes > MAX_LAID_OUT_BYTES ? PREVIEW_BYTES : undefined;
  const forms = formsOf(await api.bytes(path, { limit }, signal), subject);
  const names = Object.keys(forms);
  const show = (chosen) => update(panel,
    h('header',
      h('h2', 'Body'),
      h('span.muted', size(subject.body_bytes)),
      h('div.actions',
        names.length > 1 && choice('Form of the body', names.map((name) => [name, name]), chosen, show),
        button('Download', 'download', act(() => download(path, `${subject.endpoint}-body.bin`))))),
    h('div', { 'data-key': chosen }, forms[chosen]()));
  show(names[0]);
}
