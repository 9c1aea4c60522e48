// Line drawings on a grid of 24.
import { svg } from '../base/dom.js';

const PATHS = {
  overview: 'M4 4h6v8H4zM14 4h6v5h-6zM4 16h6v4H4zM14 13h6v7h-6z',
  events: 'M9 6h11M9 12h11M9 18h11M4 6h.5M4 12h.5M4 18h.5',
  rejected: 'M12 3l8 3v6c0 4.5-3.5 7.5-8 9c-4.5-1.5-8-4.5-8-9V6zM9.5 9.5l5 5M14.5 9.5l-5 5',
  leave: 'M10 4H5v16h5M15 8l4 4l-4 4M19 12H10',
  pause: 'M9 5v14M15 5v14',
  play: 'M7 5l12 7l-12 7z',
  replay: 'M4.5 13a7.5 7.5 0 1 0 2-6.2L4 9.5M4 4.5v5h5',
  remove: 'M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13',
  search: 'M4 11a7 7 0 1 0 14 0a7 7 0 1 0-14 0M16 16l4.5 4.5',
  download: 'M12 4v11M8 11l4 4l4-4M5 20h14',
  warning: 'M12 4l9 16H3zM12 10v4M12 17v.2',
  check: 'M5 13l4.5 4.5L19 7',
  inbox: 'M3 13l3-8h12l3 8v6H3zM3 13h5l1.5 3h5l1.5-3h5',
  branch: 'M6 3v8a3 3 0 0 0 3 3h10M15 10l4 4l-4 4',
  back: 'M14 6l-6 6l6 6',
  forward: 'M10 6l6 6l-6 6',
};

export function icon(name) {
  return svg('svg', { class: 'icon', viewBox: '0 0 24 24', 'aria-hidden': 'true' },
    svg('path', { d: PATHS[name] }));
}
