// Creates elements, and patches the DOM in place. A string only ever becomes text, never markup.

/** @typedef {Node | string | false | null | undefined} Leaf */
/** @typedef {Leaf | Leaf[] | Leaf[][]} Content */
/** @typedef {Record<string, string | number | false | null | undefined>} Attributes */

/**
 * Escapes control and format characters, which are invisible or reverse the text around them.
 * @param {string} text
 */
export function printable(text) {
  return text.replace(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, (c) => `\\u{${c.codePointAt(0)?.toString(16)}}`);
}

/** @param {Element} element @param {Attributes} attributes @param {Content[]} content */
function fill(element, attributes, content) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value || value === 0) element.setAttribute(name, String(value));
  }
  for (const leaf of content.flat(2)) {
    if (leaf) element.append(typeof leaf === "string" ? printable(leaf) : leaf);
  }
  return element;
}

/**
 * Creates an element. `data-key` identifies it among its siblings from one update to the next.
 * @param {string} tag such as `p` or `p.muted.small`
 * @param {Attributes} attributes
 * @param {Content[]} content
 */
export function h(tag, attributes = {}, ...content) {
  const [name = "", ...classes] = tag.split(".");
  return fill(document.createElement(name), { class: classes.join(" "), ...attributes }, content);
}

/** @param {string} tag @param {Attributes} attributes @param {Content[]} content */
export function svg(tag, attributes, ...content) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, content);
}

/** @param {Node} node */
function keyOf(node) {
  return node instanceof Element ? `${node.nodeName} ${node.getAttribute("data-key") ?? ""}` : "";
}

/** @param {Node} current @param {Node} wanted */
function update(current, wanted) {
  if (!(current instanceof Element && wanted instanceof Element)) {
    if (current.nodeValue !== wanted.nodeValue) current.nodeValue = wanted.nodeValue;
    return;
  }
  // A form's fields belong to the user: their text, their selection and their size.
  if (current.matches("form :is(input, textarea)")) return;
  for (const name of current.getAttributeNames()) {
    if (!wanted.hasAttribute(name)) current.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (current.getAttribute(name) !== value) current.setAttribute(name, value);
  }
  if (current instanceof HTMLInputElement && current !== document.activeElement)
    current.value = current.defaultValue;
  patch(current, [...wanted.childNodes]);
}

/**
 * Makes the children of `parent` match `wanted`. It touches only what differs, so that focus, selection and
 * scroll positions survive.
 * @param {Element} parent
 * @param {Node[]} wanted
 */
export function patch(parent, wanted) {
  const unused = Map.groupBy([...parent.childNodes], keyOf);
  const children = wanted.map((node) => {
    const current = unused.get(keyOf(node))?.shift();
    if (current) update(current, node);
    return current ?? node;
  });
  for (const node of [...unused.values()].flat()) node.remove();

  const inUse = [document.activeElement, getSelection()?.anchorNode ?? null];
  let next = parent.firstChild;
  for (const child of children) {
    // Moving a node would take its focus and selection, so the nodes before it move instead.
    if (next !== child && inUse.some((node) => child.contains(node))) {
      while (next && next !== child) {
        const passed = next;
        next = next.nextSibling;
        passed.remove();
      }
    }
    if (next === child) next = child.nextSibling;
    else parent.insertBefore(child, next);
  }
}
