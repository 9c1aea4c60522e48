// Turns a body's bytes into text.

// Senders often declare another character set than they use, so UTF-8 is tried first. A body that
// was cut may end inside a character; a stream holds that one back. Returns null if neither fits.
export function textOf(bytes, charset, isCut = false) {
  for (const encoding of ['utf-8', charset].filter(Boolean)) {
    try {
      return new TextDecoder(encoding, { fatal: true, ignoreBOM: true }).decode(bytes, { stream: isCut });
    } catch {
      // The bytes are not in this encoding, or the browser does not know it.
    }
  }
  return null;
}

// The names and values of a URL-encoded body. Escapes that make no text are left as they are.
export function pairsOf(encoded, charset) {
  const byteOf = (piece) => (piece.length === 3 ? parseInt(piece.slice(1), 16) : piece.charCodeAt(0));
  const decode = (text) => text.replaceAll('+', ' ').replace(/[ -~]+/g, (run) => (
    textOf(Uint8Array.from(run.match(/%[\da-f]{2}|./gi), byteOf), charset) ?? run));
  return encoded.split('&').filter(Boolean).map((pair) => {
    const [name, value = ''] = pair.split(/=(.*)/s);
    return [decode(name), decode(value)];
  });
}
