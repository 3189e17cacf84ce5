// The requests and errors that clients have reported in the last minute.

import { badge, card, muted, nameLink, richText, table } from "./components.js";
import { h } from "./dom.js";
import { number, percent, plural } from "./format.js";

/** @param {number} part @param {number} whole */
function share(part, whole) {
  return part > 0 && muted(` ${percent((100 * part) / whole)}`);
}

/** @param {{requests: number, errors: number}} load */
function errorCell({ requests, errors }) {
  return errors ? [badge("warn", number(errors)), share(errors, requests)] : "0";
}

/** @param {ServiceLoad | null} load */
export function zoneLoadCard(load) {
  if (!load) return null;
  const hasZones = load.zones.some(({ zone }) => zone !== null);
  const rows = table(
    load.zones,
    ({ zone }) => zone ?? "",
    [
      hasZones && ["Zone", ({ zone }) => zone ?? muted("none")],
      [
        "Requests",
        ({ requests }) => [number(requests), hasZones && share(requests, load.requests)],
        "figure",
      ],
      ["Errors", errorCell, "figure"],
      hasZones && ["From other zones", ({ cross_zone }) => number(cross_zone), "figure"],
    ],
    "",
  );
  const dropped = `Callers sent ${plural(load.dropped, "more request")} to no backend, such as for a circuit breaker.`;
  return card("Load", "In the last minute", rows, load.dropped > 0 && h("p.cut", {}, richText(dropped)));
}

/** @param {Status} status */
export function serviceLoadCard({ load, load_count }) {
  const rows = table(
    load,
    ({ service }) => service,
    [
      ["Service", ({ service }) => nameLink(service)],
      ["Requests", ({ requests }) => number(requests), "figure"],
      ["Errors", errorCell, "figure"],
      load.some(({ dropped }) => dropped) && ["Dropped", ({ dropped }) => number(dropped), "figure"],
    ],
    "",
  );
  const cut = `These are ${load.length} of ${number(load_count)}: those with the most errors, and then the busiest.`;
  return rows && card("Load", "In the last minute", rows, load_count > load.length && h("p.cut", {}, cut));
}
