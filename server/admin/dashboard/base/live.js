// Keeps what is on the page current, and notices when it no longer is.
import { silence } from './api.js';

const INTERVAL_MS = 2000;
const LATE_MS = 5000;
const HOPELESS_MS = 60000;

export const refreshNow = () => dispatchEvent(new Event('refresh'));

// Ends after ms, or sooner when a refresh is asked for or the tab comes back into view.
function rest(ms) {
  const done = new AbortController();
  return new Promise((resolve) => {
    if (!document.hidden) setTimeout(resolve, ms);
    addEventListener('refresh', resolve, done);
    document.addEventListener('visibilitychange', resolve, done);
  }).finally(() => done.abort());
}

// Calls load(signal) until signal aborts. Calls failed with what it throws, and also when it is late
// or the connection is lost. A load that is slow twice running is repeated less often, so that an
// open tab never keeps the store busy. The urgent load is the one that watches the connection.
export async function keepFresh(signal, load, failed, { isUrgent = false } = {}) {
  let isDue = false;
  let lastMs = 0;
  const fail = (error) => signal.aborted || failed(error);
  addEventListener('refresh', () => { isDue = true; }, { signal });
  if (!isUrgent) addEventListener('lost', ({ detail }) => fail(detail), { signal });
  while (!signal.aborted) {
    const started = performance.now();
    const hope = new AbortController();
    const timers = [setTimeout(() => fail(silence()), LATE_MS), setTimeout(() => hope.abort(), HOPELESS_MS)];
    isDue = false;
    const tookMs = await load(AbortSignal.any([signal, hope.signal])).then(
      () => performance.now() - started,
      (error) => { fail(error); return 0; });
    timers.forEach(clearTimeout);
    if (!isDue) await rest(Math.max(INTERVAL_MS, isUrgent ? 0 : 5 * Math.min(tookMs, lastMs)));
    lastMs = tookMs;
  }
}
