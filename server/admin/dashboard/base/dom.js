// Builds and updates the page. A string only ever becomes a text node, never markup.

const HANDLERS = ['onclick', 'onchange', 'oninput', 'onkeydown', 'onsubmit'];
const KEPT = ['open', 'aria-busy']; // The user's doing, which a refresh leaves alone.

const isPresent = (value) => value !== undefined && value !== null && value !== false;
const listOf = (children) => children.flat(Infinity).filter(isPresent);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (HANDLERS.includes(name)) element[name] = value;
    else if (isPresent(value)) element.setAttribute(name, value === true ? '' : value);
  }
  for (const child of listOf(children)) element.append(child);
  return element;
}

// h('a.button.primary', { href }, 'Open'). The attributes may be left out.
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split('.');
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(' ');
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  return fill(element, attributes, children);
}

export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

const identity = (node) => `${node.nodeName} ${node.dataset?.key ?? ''}`;

function patch(node, wanted) {
  if (node.nodeType === Node.TEXT_NODE) {
    if (node.data !== wanted.data) node.data = wanted.data;
    return;
  }
  for (const name of node.getAttributeNames()) {
    if (!wanted.hasAttribute(name) && !KEPT.includes(name)) node.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (node.getAttribute(name) !== value && !KEPT.includes(name)) node.setAttribute(name, value);
  }
  for (const name of HANDLERS) node[name] = wanted[name];
  if (node.type === 'checkbox') Object.assign(node, { checked: wanted.checked, indeterminate: wanted.indeterminate });
  update(node, [...wanted.childNodes]);
}

// Makes parent hold these children. Nodes that are there already are changed in place, so focus,
// selection and open folds outlive a refresh. data-key keeps a node with its subject.
export function update(parent, ...children) {
  const spare = Map.groupBy(parent.childNodes, identity);
  const nodes = listOf(children).map((child) => {
    const wanted = child instanceof Node ? child : new Text(child);
    const node = spare.get(identity(wanted))?.shift() ?? wanted;
    if (node !== wanted) patch(node, wanted);
    return node;
  });
  for (const node of [...spare.values()].flat()) node.remove();
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

// Unlike :focus-within, this holds while another window is in front.
export const hasFocus = (element) => element.contains(document.activeElement);

// Whether the user is pointing at, reading or working in the element, so that it must not move.
export function isInUse(element) {
  return Boolean(element) && (hasFocus(element) || element.getBoundingClientRect().top < 0
    || (element.matches(':hover') && !matchMedia('(pointer: coarse)').matches));
}

export function save(name, blob) {
  const href = URL.createObjectURL(blob);
  h('a', { href, download: name }).click();
  URL.revokeObjectURL(href);
}
