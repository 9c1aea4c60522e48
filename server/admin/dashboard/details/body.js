// A request's body, in each form that suits it: fields, indented JSON, raw text or bytes.
import * as api from '../base/api.js';
import { h, save, update } from '../base/dom.js';
import { asFileName, size } from '../base/format.js';
import { indented, tokensOf } from '../base/json.js';
import { act } from '../parts/notices.js';
import { button, choice } from '../parts/widgets.js';
import { pairsOf, textOf } from './decode.js';
import { formFields, jsonFields, pairFields } from './fields.js';
import { codeBlock, folded, inPieces } from './long-text.js';

const MAX_LAID_OUT_BYTES = 512 * 1024;
const PREVIEW_BYTES = 32 * 1024;
const MAX_DUMP_BYTES = 2048;
const MAX_COLOURED_TOKENS = 20000;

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
  const whole = pieces.map(({ text }) => text).join('');
  if (pieces.length > MAX_COLOURED_TOKENS) return codeBlock(whole);
  return folded(h('pre', pieces.map(({ text, kind }) => h(`span.${kind}`, inPieces(text)))), whole);
}

// Returns the extension for a file, and the layouts by name, best first, each as a function that
// draws it. submission is the receiver's reading of a form, or the text "null".
function layoutsOf(bytes, submission, contentType) {
  if (!bytes.length) return ['txt', { Raw: () => h('p.note', 'The body is empty.') }];
  const isCut = bytes.length > MAX_LAID_OUT_BYTES;
  const start = (shown) => shown < bytes.length && ` This is its first ${size(shown)}; download it for the rest.`;
  const charset = /charset="?([\w-]+)/i.exec(contentType)?.[1];
  const text = textOf(isCut ? bytes.subarray(0, PREVIEW_BYTES) : bytes, charset, isCut);
  if (text === null) {
    return ['bin', { Bytes: () => [h('p.note', 'The body is not UTF-8 text.', start(MAX_DUMP_BYTES)), dump(bytes)] }];
  }
  const Raw = () => codeBlock(text);
  if (isCut) {
    const note = h('p.note', 'The body is too large to lay out.', start(PREVIEW_BYTES));
    return [/json/i.test(contentType) ? 'json' : 'txt', { Raw: () => [note, Raw()] }];
  }
  // The receiver reads every form as UTF-8, and marks the bytes that are not.
  const isForm = submission !== 'null' && !(charset && submission.includes('\ufffd'));
  const Fields = isForm && (() => formFields(tokensOf(submission)));
  const tokens = tokensOf(text.replace(/^\ufeff/, ''));
  if (tokens) return ['json', { Fields: Fields || (() => jsonFields(tokens)), JSON: () => prettyJson(tokens), Raw }];
  const isEncoded = /x-www-form-urlencoded/i.test(contentType);
  return ['txt', Fields || isEncoded ? { Fields: Fields || (() => pairFields(pairsOf(text, charset))), Raw } : { Raw }];
}

// A download is the body as it was sent, which may be compressed.
async function download(path, name, extension) {
  const bytes = await api.bytes(`${path}/body`);
  const isGzip = bytes[0] === 0x1f && bytes[1] === 0x8b && extension !== 'bin';
  save(`${asFileName(name)}.${extension}${isGzip ? '.gz' : ''}`, new Blob([bytes], { type: 'application/octet-stream' }));
}

// Loads the body of the event or rejected request at path, and draws it into panel.
export async function showBody(panel, path, { endpoint, id, headers, body_bytes: total }, signal) {
  const bytes = await api.bytes(`${path}/content`, { limit: MAX_LAID_OUT_BYTES + 1 }, signal);
  const submission = bytes.length > MAX_LAID_OUT_BYTES ? 'null' : textOf(await api.bytes(`${path}/form`, {}, signal));
  const contentType = headers.find(({ name }) => name.toLowerCase() === 'content-type')?.value ?? '';
  const [extension, layouts] = layoutsOf(bytes, submission, contentType);
  const names = Object.keys(layouts);
  const show = (chosen) => update(panel,
    h('header',
      h('h2', 'Body'),
      h('span.muted', size(total)),
      h('div.actions',
        names.length > 1 && choice('Form of the body', names.map((name) => [name, name]), chosen, show),
        button('Download', 'download', act(() => download(path, `${endpoint} ${id}`, extension))))),
    h('div', { 'data-key': chosen }, layouts[chosen]()));
  show(names[0]);
}
