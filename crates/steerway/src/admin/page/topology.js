// Draws the graph from sources to clients. Every tile is one row high, so edges need no measuring.

import { icon, muted } from "./components.js";
import { h, svg } from "./dom.js";
import * as tiles from "./tiles.js";

/** @import { Tile } from "./tiles.js" */
/** @typedef {{d: string, style: string}} Edge */

/** @param {Tile} tile */
function drawTile({ id, title, note, tone, href, missing }) {
  const style = `tile ${tone ?? ""} ${missing ? "missing" : ""}`;
  const content = [tone && icon(tone), h("b", {}, title), muted(note)];
  return h("li", { "data-key": id }, h(href ? "a" : "div", { class: style, href, title }, content));
}

/** @param {string} title @param {Tile[]} columnTiles */
function column(title, columnTiles) {
  return h(
    `div.column.${title.toLowerCase()}`,
    {},
    h("h2", {}, title),
    h("ul", { "aria-label": title }, columnTiles.map(drawTile)),
  );
}

/** @param {Tile} tile */
function errorClass({ tone, missing }) {
  return tone === "bad" || tone === "warn" ? `${tone} ${missing ? "missing" : ""}` : "";
}

/** @param {number} x0 @param {number} y0 @param {number} x1 @param {number} y1 */
function curve(x0, y0, x1, y1) {
  const bend = (x0 + x1) / 2;
  return `M${x0} ${y0}C${bend} ${y0} ${bend} ${y1} ${x1} ${y1}`;
}

/** A tile's offset in rows from the centre of its column. @param {Tile[]} columnTiles @param {number} index */
function rowOffset(columnTiles, index) {
  return index - (columnTiles.length - 1) / 2;
}

/** An edge from a failing tile is drawn as failing. @param {Tile[]} left @param {Tile[]} right @returns {Edge[]} */
function directEdges(left, right) {
  return right.flatMap((end, j) =>
    left.flatMap((start, i) => {
      const style = start.tone === "bad" ? errorClass(start) : "";
      return end.from.includes(start.id)
        ? [{ d: curve(0, rowOffset(left, i), 2, rowOffset(right, j)), style }]
        : [];
    }),
  );
}

/**
 * Clients are counted over all proxies, so these edges meet in one point.
 * @param {Tile[]} left @param {Tile[]} right @returns {Edge[]}
 */
function convergingEdges(left, right) {
  return [
    ...left.map((start, i) => ({ d: curve(0, rowOffset(left, i), 1, 0), style: errorClass(start) })),
    ...right.flatMap((end, j) =>
      end.tone === "idle" ? [] : [{ d: curve(1, 0, 2, rowOffset(right, j)), style: errorClass(end) }],
    ),
  ];
}

/** @param {Edge[]} edges @param {number} rows */
function drawEdges(edges, rows) {
  const errorsOnTop = edges.toSorted((a, b) => a.style.length - b.style.length);
  const paths = errorsOnTop.map(({ d, style }) => svg("path", { d, class: style }));
  const viewBox = `0 ${-rows / 2} 2 ${rows}`;
  return h(
    "div.edges",
    { "aria-hidden": "true" },
    svg("svg", { viewBox, preserveAspectRatio: "none" }, paths),
  );
}

/** @param {Status} status @param {Services} serviceList */
export function topology(status, serviceList) {
  const sources = tiles.sources(status.replicas);
  const services = tiles.services(serviceList, status, sources);
  const proxies = tiles.proxies(serviceList, status);
  const clients = tiles.clients(status);
  const rows = Math.max(sources.length, services.length, proxies.length, clients.length);
  return h(
    "section.card.topology",
    { "aria-label": "The path from sources to clients", tabindex: -1 },
    column("Sources", sources),
    drawEdges(directEdges(sources, services), rows),
    column("Services", services),
    drawEdges(directEdges(services, proxies), rows),
    column("Proxies", proxies),
    drawEdges(convergingEdges(proxies, clients), rows),
    column("Clients", clients),
  );
}
