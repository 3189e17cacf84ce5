// Draws the way from sources to clients. Every station is one row high, so wires need no measuring.

import { h, svg } from "./dom.js";
import { icon, quiet } from "./parts.js";
import * as stations from "./stations.js";

/** @import { Station } from "./stations.js" */
/** @typedef {{d: string, style: string}} Wire */

/** @param {Station} station */
function box({ id, title, note, tone, href, missing }) {
  const style = `station ${tone ?? ""} ${missing ? "missing" : ""}`;
  const content = [tone && icon(tone), h("b", {}, title), quiet(note)];
  return h("li", { "data-key": id }, h(href ? "a" : "div", { class: style, href, title }, content));
}

/** @param {string} title @param {Station[]} members */
function column(title, members) {
  return h(
    `div.column.${title.toLowerCase()}`,
    {},
    h("h2", {}, title),
    h("ul", { "aria-label": title }, members.map(box)),
  );
}

/** @param {Station} station */
function fault({ tone, missing }) {
  return tone === "bad" || tone === "warn" ? `${tone} ${missing ? "missing" : ""}` : "";
}

/** @param {number} x0 @param {number} y0 @param {number} x1 @param {number} y1 */
function curve(x0, y0, x1, y1) {
  const bend = (x0 + x1) / 2;
  return `M${x0} ${y0}C${bend} ${y0} ${bend} ${y1} ${x1} ${y1}`;
}

/** Columns are centred, and this is in rows from that centre. @param {Station[]} members @param {number} index */
function level(members, index) {
  return index - (members.length - 1) / 2;
}

/** A fault is passed on downstream. @param {Station[]} left @param {Station[]} right @returns {Wire[]} */
function between(left, right) {
  return right.flatMap((end, j) =>
    left.flatMap((start, i) => {
      const style = start.tone === "bad" ? fault(start) : "";
      return end.from.includes(start.id) ? [{ d: curve(0, level(left, i), 2, level(right, j)), style }] : [];
    }),
  );
}

/**
 * Clients are counted over all proxies, so these wires meet in one point.
 * @param {Station[]} left @param {Station[]} right @returns {Wire[]}
 */
function gathered(left, right) {
  return [
    ...left.map((start, i) => ({ d: curve(0, level(left, i), 1, 0), style: fault(start) })),
    ...right.flatMap((end, j) =>
      end.tone === "idle" ? [] : [{ d: curve(1, 0, 2, level(right, j)), style: fault(end) }],
    ),
  ];
}

/** @param {Wire[]} wires @param {number} rows */
function loom(wires, rows) {
  const faultsOnTop = wires.toSorted((a, b) => a.style.length - b.style.length);
  const paths = faultsOnTop.map(({ d, style }) => svg("path", { d, class: style }));
  const viewBox = `0 ${-rows / 2} 2 ${rows}`;
  return h(
    "div.loom",
    { "aria-hidden": "true" },
    svg("svg", { viewBox, preserveAspectRatio: "none" }, paths),
  );
}

/** @param {Status} status @param {Services} catalog */
export function way(status, catalog) {
  const sources = stations.sources(status.replicas);
  const services = stations.services(catalog, status.problems, sources);
  const proxies = stations.proxies(catalog, status);
  const clients = stations.clients(status.counts);
  const rows = Math.max(sources.length, services.length, proxies.length, clients.length);
  return h(
    "section.card.way",
    { "aria-label": "The way from sources to clients" },
    column("Sources", sources),
    loom(between(sources, services), rows),
    column("Services", services),
    loom(between(services, proxies), rows),
    column("Proxies", proxies),
    loom(gathered(proxies, clients), rows),
    column("Clients", clients),
  );
}
