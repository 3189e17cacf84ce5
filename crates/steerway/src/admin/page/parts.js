// The pieces that every view is made of.

import { h, svg } from "./dom.js";
import { explaining, varied } from "./place.js";
import { ago, number } from "./words.js";

/** @import { Content } from "./dom.js" */
/** @import { Place } from "./place.js" */
/** @typedef {"good" | "warn" | "bad" | "idle"} Tone */
/** @typedef {{title: string, content: Content[]}} Screen */

export const PAGE_SIZE = 50;

/** Each tone has a shape of its own, for those who cannot tell the colours apart. */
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

/** @param {Tone} tone @param {string} words */
export function mark(tone, words) {
  return h(`span.mark.${tone}`, {}, icon(tone), words);
}

/** @param {string} name of a service, proxy or node */
export function named(name) {
  return h("a.name", { href: explaining(name), "data-key": name }, name || "(no id)");
}

/** @param {string[]} names @param {number} total of which `names` are the first */
export function nameList(names, total = names.length) {
  const more = total - names.length;
  const links = names.map((name, index) => [index > 0 && ", ", named(name)]);
  return h("span", {}, links, more > 0 && ` and ${number(more)} more`);
}

/** @param {string} text a message of the server's, which puts names and commands between backticks */
export function prose(text) {
  return text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? h("code", {}, part) : part));
}

/** @param {Content[]} content */
export function quiet(...content) {
  return h("span.quiet", {}, ...content);
}

/** @param {Content[]} content */
export function nothing(...content) {
  return h("p.nothing", {}, ...content);
}

/** @param {Content} title @param {Content} summary */
export function heading(title, summary) {
  return h("div.heading", {}, h("h1", {}, title), h("p", {}, summary));
}

/** @param {string} title @param {Content} aside @param {Content[]} content */
export function card(title, aside, ...content) {
  const top = h("header", {}, h("h2", {}, title), quiet(aside));
  return h("section.card", { "data-key": title, "aria-label": title }, top, ...content);
}

/** @param {[string, Content][]} pairs those with no content are left out */
export function facts(pairs) {
  const fact = (/** @type {[string, Content]} */ [term, value]) =>
    value ? h("div", { "data-key": term }, h("dt", {}, term), h("dd", {}, value)) : null;
  return h("dl.facts", {}, pairs.map(fact));
}

/**
 * @template Row
 * @param {Row[]} rows
 * @param {(row: Row) => string} key
 * @param {[title: string, cell: (row: Row) => Content, style?: string][]} columns
 * @param {string} empty what to say if there is no row
 */
export function table(rows, key, columns, empty) {
  if (!rows.length) return nothing(empty);
  const titles = columns.map(([title, , style]) => h("th", { scope: "col", class: style }, title));
  const body = rows.map((row) => {
    const cells = columns.map(([, cell, style]) => h("td", { class: style }, cell(row)));
    return h("tr", { "data-key": key(row) }, cells);
  });
  return h("div.rows", {}, h("table", {}, h("thead", {}, h("tr", {}, titles)), h("tbody", {}, body)));
}

/** @param {Place} place @param {string} param */
export function offsetOf(place, param = "offset") {
  const offset = Number(place.params.get(param));
  return Number.isSafeInteger(offset) && offset > 0 ? offset : 0;
}

/** @param {Place} place @param {number} total @param {string} param */
export function pager(place, total, param = "offset") {
  const offset = offsetOf(place, param);
  if (total <= PAGE_SIZE && !offset) return null;
  const last = Math.max(0, Math.ceil(total / PAGE_SIZE) - 1) * PAGE_SIZE;
  // A link that leads nowhere stays a link, and so keeps the focus.
  const step = (/** @type {string} */ label, /** @type {number} */ wanted) => {
    const target = Math.min(Math.max(wanted, 0), last);
    const href = varied(place, { [param]: target });
    return h("a.button", { href, "aria-disabled": target === offset && "true" }, label);
  };
  const range = `${number(offset + 1)}–${number(Math.min(offset + PAGE_SIZE, total))} of ${number(total)}`;
  return h(
    "nav.pager",
    { "aria-label": "Pages" },
    quiet(offset < total ? range : `Past the last of ${number(total)}`),
    [
      step("First", 0),
      step("Previous", offset - PAGE_SIZE),
      step("Next", offset + PAGE_SIZE),
      step("Last", last),
    ],
  );
}

/** @param {Place} place @param {string} label */
export function filter(place, label) {
  const value = place.params.get("search");
  const plain = { autocomplete: "off", spellcheck: "false" };
  return h("input", { type: "search", "aria-label": label, placeholder: label, value, ...plain });
}

/** @param {Change[]} changes */
export function changeList(changes) {
  if (!changes.length) return nothing("Nothing has changed since this replica started.");
  const item = (/** @type {Change} */ { name, description, seconds_ago }) =>
    h(
      "li",
      { "data-key": `${name} ${description}` },
      h("span", {}, named(name), " ", prose(description)),
      quiet(ago(seconds_ago)),
    );
  return h("ol.changes", {}, changes.map(item));
}
