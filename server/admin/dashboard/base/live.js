// Keeps what is on the page current.

const INTERVAL_MS = 2000;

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

// Calls load until signal aborts, and failed with what it throws. A slow load is repeated less
// often, so that an open tab never keeps the store busy.
export async function keepFresh(signal, load, failed) {
  let isStale = false;
  addEventListener('refresh', () => { isStale = true; }, { signal });
  while (!signal.aborted) {
    const started = performance.now();
    let wait = INTERVAL_MS;
    isStale = false;
    try {
      await load();
      wait = Math.max(wait, 5 * (performance.now() - started));
    } catch (error) {
      if (!signal.aborted) failed(error);
    }
    if (!isStale) await rest(wait);
  }
}
