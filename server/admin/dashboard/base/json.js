// Reads JSON token by token. A parsed value would round big numbers, reorder and merge keys, and
// so show something other than what the hook was given.

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\],:]|[^\s{}[\],:"]+/g;
const MAX_INDENT = 24;

const opens = (token) => token === '{' || token === '[';
const closes = (token) => token === '}' || token === ']';

// Returns null for text that is not JSON.
export function tokensOf(text) {
  try {
    JSON.parse(text);
  } catch {
    return null;
  }
  return text.match(TOKEN);
}

function kindAt(tokens, index) {
  const token = tokens[index];
  if (token[0] === '"') return tokens[index + 1] === ':' ? 'key' : 'string';
  if (/^[-\d]/.test(token)) return 'number';
  return /^[tfn]/.test(token) ? 'word' : 'mark';
}

// Yields { path, text, kind } for each value that holds no other.
export function* leavesOf(tokens) {
  const path = [];
  for (let index = 0; index < tokens.length; index++) {
    const token = tokens[index];
    const kind = kindAt(tokens, index);
    const last = path.length - 1;
    if (opens(token) && closes(tokens[index + 1])) {
      yield { path: [...path], text: token + tokens[++index], kind: 'word' };
    } else if (opens(token)) {
      path.push(token === '[' ? 0 : '');
    } else if (closes(token)) {
      path.pop();
    } else if (token === ',' && typeof path[last] === 'number') {
      path[last]++;
    } else if (kind === 'key') {
      path[last] = JSON.parse(token);
    } else if (kind !== 'mark') {
      yield { path: [...path], text: kind === 'string' ? JSON.parse(token) : token, kind };
    }
  }
}

// Yields { text, kind } for each token, with the line ends and indentation that follow it.
export function* indented(tokens) {
  let depth = 0;
  for (const [index, token] of tokens.entries()) {
    const next = tokens[index + 1];
    if (opens(token)) depth++;
    if (closes(next)) depth--;
    const breaks = token === ',' || opens(token) !== closes(next);
    const space = breaks ? `\n${'  '.repeat(Math.min(depth, MAX_INDENT))}` : token === ':' ? ' ' : '';
    yield { text: token + space, kind: kindAt(tokens, index) };
  }
}
