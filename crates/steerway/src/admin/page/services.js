// The list of services.

import {
  badge,
  filterInput,
  heading,
  inlineList,
  listCard,
  muted,
  nameLink,
  offsetOf,
  PAGE_SIZE,
  pager,
  table,
} from "./components.js";
import { h } from "./dom.js";
import { number, plural } from "./format.js";
import { explainHref } from "./location.js";

/** @import { ApiClient } from "./api.js" */
/** @import { Screen, Tone } from "./components.js" */
/** @import { PageLocation } from "./location.js" */

const MAX_PROXIES = 3;
/** Asks `/v1/status` for the problems that `health` needs. */
export const FAILING_SERVICES = { problem_kind: "endpoints_failing", problem_limit: 1000 };

/**
 * Having no endpoints is an error only for a service that is in use.
 * @param {ServiceSummary} service
 * @param {Problem[]} problems
 * @returns {[Tone, string]}
 */
export function health({ name, health, endpoints, served, proxies, asked_for }, problems) {
  const label = endpoints ? `${number(served)} of ${number(endpoints)} served` : "No endpoints";
  if (health === "no_endpoints") {
    return [asked_for || proxies.length ? "bad" : "idle", served ? "Routes lead to no endpoints" : label];
  }
  if (problems.some(({ kind, subject }) => kind === "endpoints_failing" && subject === name)) {
    return ["bad", "Endpoints failing"];
  }
  if (health === "partly_served") return ["warn", "Partly served"];
  if (served < endpoints) return ["warn", label];
  return ["good", served ? plural(served, "endpoint") : "Routes only"];
}

/** @param {ServiceSummary} service */
function proxiesOf({ name, proxies }) {
  const more = proxies.length - MAX_PROXIES;
  const rest = more > 0 && h("a", { href: explainHref(name) }, `${number(more)} more`);
  return proxies.length > 0 && inlineList(proxies.slice(0, MAX_PROXIES).map(nameLink), rest);
}

/** @param {ServiceSummary[]} services @param {Problem[]} problems @param {string} empty */
export function serviceTable(services, problems, empty) {
  return table(
    services,
    ({ name }) => name,
    [
      ["Service", ({ name }) => nameLink(name)],
      ["Endpoints", (service) => badge(...health(service, problems))],
      ["Sources", ({ sources }) => sources.join(", ")],
      ["Proxies", proxiesOf],
      ["Subscribed on this replica", ({ asked_for }) => (asked_for ? "Yes" : muted("No"))],
    ],
    empty,
  );
}

/** @param {ApiClient} api @param {PageLocation} loc @returns {Promise<Screen>} */
export async function servicesView(api, loc) {
  const search = loc.params.get("search");
  const [{ matching, services }, { problems }] = await Promise.all([
    api("services", { search, offset: offsetOf(loc), limit: PAGE_SIZE, proxy_limit: 0 }),
    api("status", { limit: 0, ...FAILING_SERVICES }),
  ]);
  const count = plural(matching, search ? "matching service" : "service");
  const empty = search ? "No service matches." : "This replica has no service.";
  const content = [
    heading("Services", `${count} on this replica. Steerway itself checks no endpoint.`),
    listCard(
      "Services",
      [filterInput(loc, "Filter by name"), pager(loc, matching, "services")],
      serviceTable(services, problems, matching ? "" : empty),
    ),
  ];
  return { title: "Services", content };
}
