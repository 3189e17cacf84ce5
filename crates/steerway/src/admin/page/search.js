// Services, proxies and clients that match what is typed.

import { clientTable } from "./clients.js";
import { h } from "./dom.js";
import { card, heading } from "./parts.js";
import { explaining, to } from "./place.js";
import { proxyCard, serviceTable } from "./services.js";
import { number } from "./words.js";

/** @import { Ask } from "./api.js" */
/** @import { Screen } from "./parts.js" */
/** @import { Place } from "./place.js" */

const SHOWN = 10;

/** @param {Ask} ask @param {Place} place @returns {Promise<Screen>} */
export async function searchView(ask, place) {
  const search = place.params.get("search") ?? "";
  const query = { search, limit: SHOWN };
  const [catalog, status] = await Promise.all([ask("services", query), ask("status", query)]);
  const all = (/** @type {string} */ view, /** @type {number} */ count) =>
    count > SHOWN && h("a", { href: to(view, { search }) }, `All ${number(count)}`);
  const found = [
    catalog.matching > 0 &&
      card("Services", all("services", catalog.matching), serviceTable(catalog.services, "")),
    proxyCard(catalog.proxies, search),
    status.matching > 0 && card("Clients", all("clients", status.matching), clientTable(status.clients, "")),
  ];
  const summary = found.some(Boolean)
    ? [
        h("kbd", {}, "Enter"),
        " opens the best match, ",
        h("kbd", {}, "↓"),
        " picks another, and ",
        h("kbd", {}, "Esc"),
        " goes back.",
      ]
    : [
        "Nothing matches. ",
        h("a", { href: explaining(search) }, "Look for a near name, or a client that has left"),
        ".",
      ];
  return { title: "Search", content: [heading(`Search for “${search}”`, summary), ...found] };
}
