// Makes elements, and brings those on the screen up to date in place. A string only ever becomes text.

/** @typedef {Node | string | false | null | undefined} Leaf */
/** @typedef {Leaf | Leaf[] | Leaf[][]} Content */
/** @typedef {Record<string, string | number | false | null | undefined>} Attributes */

/**
 * Spells out what cannot be seen, or would turn the text around it backwards.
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
 * `data-key` says which of its siblings an element is, from one update to the next.
 * @param {string} tag such as `p` or `p.quiet.small`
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
function identity(node) {
  return node instanceof Element ? `${node.nodeName} ${node.getAttribute("data-key") ?? ""}` : "";
}

/** @param {Node} shown @param {Node} wanted */
function update(shown, wanted) {
  if (!(shown instanceof Element && wanted instanceof Element)) {
    if (shown.nodeValue !== wanted.nodeValue) shown.nodeValue = wanted.nodeValue;
    return;
  }
  for (const name of shown.getAttributeNames()) {
    if (!wanted.hasAttribute(name)) shown.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  }
  if (shown instanceof HTMLInputElement && shown !== document.activeElement) shown.value = shown.defaultValue;
  patch(shown, [...wanted.childNodes]);
}

/**
 * Makes the children of `parent` like `wanted`. It touches only what differs, so that focus, selection and
 * scroll positions last.
 * @param {Element} parent
 * @param {Node[]} wanted
 */
export function patch(parent, wanted) {
  const spare = Map.groupBy([...parent.childNodes], identity);
  const children = wanted.map((node) => {
    const shown = spare.get(identity(node))?.shift();
    if (shown) update(shown, node);
    return shown ?? node;
  });
  for (const node of [...spare.values()].flat()) node.remove();

  const inUse = [document.activeElement, getSelection()?.anchorNode ?? null];
  let next = parent.firstChild;
  for (const child of children) {
    // Moving a node would take its focus and selection, so those before it move instead.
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
