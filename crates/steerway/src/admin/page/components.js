// The components that the views share.

import { h, svg } from "./dom.js";
import { ago, number } from "./format.js";
import { explainHref, withParams } from "./location.js";

/** @import { Content } from "./dom.js" */
/** @import { PageLocation } from "./location.js" */
/** @typedef {"good" | "warn" | "bad" | "idle"} Tone */
/** @typedef {{title: string, content: Content[]}} Screen */
/** @template Row @typedef {[title: string, cell: (row: Row) => Content, style?: string]} Column */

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

/**
 * Leads to one client, also where others share its node id.
 * @param {{node: string, address: string | null}} client
 * @param {{anyPort?: boolean}} options
 */
export function clientLink({ node, address }, { anyPort = false } = {}) {
  const from = anyPort ? address?.replace(/^\[?(.*?)\]?:\d+$/, "$1") : address;
  const href = explainHref(node, from);
  return h(
    "a",
    { href, "data-key": href },
    h("span.name", {}, node || "(no id)"),
    from && muted(` at ${from}`),
  );
}

/** @param {Element[]} items @param {Content} rest what stands for the items that are left out */
export function inlineList(items, rest = null) {
  const separated = items.map((item, index) => [index > 0 && ", ", item]);
  return h("span", {}, separated, rest && " and ", rest);
}

/** @param {string[]} origins */
export function definitions(origins) {
  return origins.length > 0 && origins.map((origin) => h("div.mono", {}, origin));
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
  return h("section.card", { "data-key": title, "aria-label": title, tabindex: -1 }, top, ...content);
}

/** The one list of a view, which its heading names. @param {string} label @param {Content} tools @param {Content} rows */
export function listCard(label, tools, rows) {
  return h(
    "section.card",
    { "data-key": label, "aria-label": label, tabindex: -1 },
    h("div.tools", {}, tools),
    rows,
  );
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
 * @param {(Column<Row> | false)[]} optionalColumns
 * @param {string} empty the text to show if there is no row
 */
export function table(rows, key, optionalColumns, empty) {
  if (!rows.length) return empty ? emptyState(empty) : null;
  const columns = optionalColumns.filter((column) => column !== false);
  const titles = columns.map(([title, , style]) => h("th", { scope: "col", class: style }, title));
  const body = rows.map((row) => {
    // A narrow window has no room for columns, so there each cell shows its title.
    const cells = columns.map(([title, cell, style]) =>
      h("td", { class: style, "data-title": title }, cell(row)),
    );
    return h("tr", { "data-key": key(row) }, cells);
  });
  return h("div.rows", {}, h("table", {}, h("thead", {}, h("tr", {}, titles)), h("tbody", {}, body)));
}

/** @param {PageLocation} loc @param {string} param */
export function offsetOf(loc, param = "offset") {
  const offset = Number(loc.params.get(param));
  return Number.isSafeInteger(offset) && offset > 0 ? offset : 0;
}

/** One page of a list that the API gives whole. @template Row @param {Row[]} rows @param {PageLocation} loc @param {string} param */
export function pageOf(rows, loc, param) {
  const offset = offsetOf(loc, param);
  return rows.slice(offset, offset + PAGE_SIZE);
}

/** @param {PageLocation} loc @param {number} total @param {string} items what is paged @param {string} param */
export function pager(loc, total, items, param = "offset") {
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
    { "aria-label": `Pages of ${items}`, "data-key": param },
    muted(offset < total ? range : `Past the last of ${number(total)}`),
    [
      step("First", 0),
      step("Previous", offset - PAGE_SIZE),
      step("Next", offset + PAGE_SIZE),
      step("Last", last),
    ],
  );
}

/**
 * @param {PageLocation} loc
 * @param {string} label
 * @param {{search: string, offset: string}} params where the location has the text, and the offset that it resets
 */
export function filterInput(loc, label, { search, offset } = { search: "search", offset: "offset" }) {
  return h("input", {
    type: "search",
    "aria-label": label,
    placeholder: label,
    value: loc.params.get(search),
    "data-search": search,
    "data-offset": offset,
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
  });
}

/** @param {string} title @param {{label: string, count: number | null, href: string, isChosen: boolean}[]} options */
export function choices(title, options) {
  const links = options.map(({ label, count, href, isChosen }) =>
    h(
      "a",
      { href, "data-key": label, "aria-current": isChosen && "true" },
      label,
      count !== null && muted(` ${number(count)}`),
    ),
  );
  return h("nav.choices", { "aria-label": title }, links);
}

/** @param {Change[]} changes */
export function changeList(changes) {
  if (!changes.length) return emptyState("This replica has seen no change since it started.");
  const item = (/** @type {Change} */ { name, description, seconds_ago }) =>
    h(
      "li",
      { "data-key": `${name} ${description}` },
      h("span", {}, nameLink(name), " ", richText(description)),
      muted(ago(seconds_ago)),
    );
  return h("ol.changes", {}, changes.map(item));
}

/** @param {string} title @param {Change[]} changes */
export function changeCard(title, changes) {
  const aside = changes.length > 1 && `The last ${changes.length} that this replica has seen`;
  return card(title, aside, changeList(changes));
}
