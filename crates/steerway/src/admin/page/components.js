// The components that the views share.

import { h, svg } from "./dom.js";
import { ago, number } from "./format.js";
import { explainHref, withParams } from "./location.js";

/** @import { Content } from "./dom.js" */
/** @import { PageLocation } from "./location.js" */
/** @typedef {"good" | "warn" | "bad" | "idle"} Tone */
/** @typedef {{title: string, content: Content[]}} Screen */

export const PAGE_SIZE = 50;

/** Each tone has a shape of its own, for colour-blind readers. */
const SHAPES = {
  good: ["M8 1a7 7 0 1 0 0 14A7 7 0 0 0 8 1z", "m5 8.2 2 2 4-4.2"],
  warn: ["M8 1.5 15.2 14H.8z", "M8 6v3.4M8 11.8v.1"],
  bad: ["M5 1h6l4 4v6l-4 4H5l-4-4V5z", "m5.7 5.7 4.6 4.6m0-4.6-4.6 4.6"],
  idle: ["M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2z", "M5.5 8h5"],
};

/** @param {Tone} tone */
export function icon(tone) {
  const paths = SHAPES[tone].map((d) => svg("path", { d }));
  return svg("svg", { class: `icon ${tone}`, viewBox: "0 0 16 16", "aria-hidden": "true" }, paths);
}

/** @param {Tone} tone @param {string} label */
export function badge(tone, label) {
  return h(`span.badge.${tone}`, {}, icon(tone), label);
}

/** @param {string} name of a service, proxy or node */
export function nameLink(name) {
  return h("a.name", { href: explainHref(name), "data-key": name }, name || "(no id)");
}

/** @param {string[]} names @param {number} total of which `names` are the first */
export function nameList(names, total = names.length) {
  const more = total - names.length;
  const links = names.map((name, index) => [index > 0 && ", ", nameLink(name)]);
  return h("span", {}, links, more > 0 && ` and ${number(more)} more`);
}

/** @param {string} text a message of the server's, which puts names and commands between backticks */
export function richText(text) {
  return text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? h("code", {}, part) : part));
}

/** @param {Content[]} content */
export function muted(...content) {
  return h("span.muted", {}, ...content);
}

/** @param {Content[]} content */
export function emptyState(...content) {
  return h("p.empty-state", {}, ...content);
}

/** @param {Content} title @param {Content} summary */
export function heading(title, summary) {
  return h("div.heading", {}, h("h1", {}, title), h("p", {}, summary));
}

/** @param {string} title @param {Content} aside @param {Content[]} content */
export function card(title, aside, ...content) {
  const top = h("header", {}, h("h2", {}, title), muted(aside));
  return h("section.card", { "data-key": title, "aria-label": title }, top, ...content);
}

/** @param {[string, Content][]} pairs a pair with no content is left out */
export function detailList(pairs) {
  const entry = (/** @type {[string, Content]} */ [term, value]) =>
    value ? h("div", { "data-key": term }, h("dt", {}, term), h("dd", {}, value)) : null;
  return h("dl.details", {}, pairs.map(entry));
}

/**
 * @template Row
 * @param {Row[]} rows
 * @param {(row: Row) => string} key
 * @param {[title: string, cell: (row: Row) => Content, style?: string][]} columns
 * @param {string} empty the text to show if there is no row
 */
export function table(rows, key, columns, empty) {
  if (!rows.length) return emptyState(empty);
  const titles = columns.map(([title, , style]) => h("th", { scope: "col", class: style }, title));
  const body = rows.map((row) => {
    const cells = columns.map(([, cell, style]) => h("td", { class: style }, cell(row)));
    return h("tr", { "data-key": key(row) }, cells);
  });
  return h("div.rows", {}, h("table", {}, h("thead", {}, h("tr", {}, titles)), h("tbody", {}, body)));
}

/** @param {PageLocation} loc @param {string} param */
export function offsetOf(loc, param = "offset") {
  const offset = Number(loc.params.get(param));
  return Number.isSafeInteger(offset) && offset > 0 ? offset : 0;
}

/** @param {PageLocation} loc @param {number} total @param {string} param */
export function pager(loc, total, param = "offset") {
  const offset = offsetOf(loc, param);
  if (total <= PAGE_SIZE && !offset) return null;
  const last = Math.max(0, Math.ceil(total / PAGE_SIZE) - 1) * PAGE_SIZE;
  // A disabled link stays a link, so that it keeps the focus.
  const step = (/** @type {string} */ label, /** @type {number} */ wanted) => {
    const target = Math.min(Math.max(wanted, 0), last);
    const href = withParams(loc, { [param]: target });
    return h("a.button", { href, "aria-disabled": target === offset && "true" }, label);
  };
  const range = `${number(offset + 1)}–${number(Math.min(offset + PAGE_SIZE, total))} of ${number(total)}`;
  return h(
    "nav.pager",
    { "aria-label": "Pages" },
    muted(offset < total ? range : `Past the last of ${number(total)}`),
    [
      step("First", 0),
      step("Previous", offset - PAGE_SIZE),
      step("Next", offset + PAGE_SIZE),
      step("Last", last),
    ],
  );
}

/** @param {PageLocation} loc @param {string} label */
export function filterInput(loc, label) {
  const value = loc.params.get("search");
  const plain = { autocomplete: "off", spellcheck: "false" };
  return h("input", { type: "search", "aria-label": label, placeholder: label, value, ...plain });
}

/** @param {Change[]} changes */
export function changeList(changes) {
  if (!changes.length) return emptyState("Nothing has changed since this replica started.");
  const item = (/** @type {Change} */ { name, description, seconds_ago }) =>
    h(
      "li",
      { "data-key": `${name} ${description}` },
      h("span", {}, nameLink(name), " ", richText(description)),
      muted(ago(seconds_ago)),
    );
  return h("ol.changes", {}, changes.map(item));
}
