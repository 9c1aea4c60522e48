// Says on every page when the receiver or its Redis is in trouble.
import * as api from '../base/api.js';
import { h, update } from '../base/dom.js';
import { size } from '../base/format.js';
import { keepFresh } from '../base/live.js';
import { banner } from './widgets.js';

function judge({ redis_up: isUp, spool_bytes: used, spool_limit_bytes: limit }) {
  const spool = `${size(used)} of ${size(limit)}`;
  if (!isUp) {
    return ['bad', 'Redis is down', 'New deliveries wait in the spool on disk while it has room '
      + `(${spool} used). Hooks run again once Redis is back.`];
  }
  if (used) return ['warn', 'Spool in use', `Events are waiting on disk for Redis to take them (${spool} used).`];
  return ['good', 'Connected'];
}

export function watchHealth(light, banners, signal) {
  function show([tone, title, text]) {
    update(light, h(`div.health.${tone}`, title));
    update(banners, text && banner(tone, title, text));
  }
  keepFresh(signal,
    async () => show(judge(await api.get('receiver', {}, signal))),
    (error) => show(['bad', 'No connection', `${error.message} The page keeps trying.`]));
}
