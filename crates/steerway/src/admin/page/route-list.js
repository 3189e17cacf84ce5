// The routes of a proxy or a service, and the routes that lead to a service.

import {
  card,
  emptyState,
  filterInput,
  inlineList,
  muted,
  nameLink,
  offsetOf,
  pager,
  richText,
  table,
} from "./components.js";
import { h } from "./dom.js";
import { number, percent, plural } from "./format.js";
import { policyList } from "./policies.js";

/** @import { Content } from "./dom.js" */
/** @import { PageLocation } from "./location.js" */

/**
 * One page of a list of routes.
 * @typedef {object} RoutePage
 * @property {string} title
 * @property {string} param the list's offset in the location. Its filter is that with `-search`.
 * @property {RouteDetail[]} rows
 * @property {number} total
 */

/** What to ask the API for one list. @param {PageLocation} loc @param {string} param */
export function routeQuery(loc, param) {
  return { route_search: loc.params.get(`${param}-search`), route_offset: offsetOf(loc, param) };
}

/** @param {RouteDetail | PolicyDetail} route */
function routeKey({ proxy, entry, position }) {
  return JSON.stringify([proxy, entry, position]);
}

/** @param {{name: string | null, matches: string}} route */
export function nameAndMatch({ name, matches }) {
  return [name && h("b.route-name", {}, name), h("div", {}, richText(matches))];
}

/** @param {RoutePage} page @param {PageLocation} loc @param {Content} content */
function routeCard({ title, param, total }, loc, content) {
  const search = `${param}-search`;
  const isFiltered = loc.params.has(search);
  if (!total && !isFiltered) return card(title, null, emptyState("There is no route."));
  const tools = h(
    "div.tools",
    {},
    filterInput(loc, "Filter by name, match or action", { search, offset: param }),
    pager(loc, total, title.toLowerCase(), param),
  );
  const count = plural(total, isFiltered ? "matching route" : "route");
  return card(title, count, tools, total ? content : emptyState("No route matches."));
}

/** @param {RouteDetail} route */
function entryTitle({ proxy, entry, server_name }) {
  const owner = proxy === null ? "gRPC clients of" : "Listener";
  return `${owner} ${entry}${server_name ? `, server name ${server_name}` : ""}`;
}

/** Routes stay in the API's order, so an entry may head several runs. @param {RouteDetail[]} routes */
function runsOfOneEntry(routes) {
  /** @type {{title: string, routes: RouteDetail[]}[]} */
  const runs = [];
  for (const route of routes) {
    const title = entryTitle(route);
    if (runs.at(-1)?.title !== title) runs.push({ title, routes: [] });
    runs.at(-1)?.routes.push(route);
  }
  return runs;
}

/** Each route with all that it does. @param {RoutePage} page @param {PolicyDetail[]} policies @param {PageLocation} loc */
export function routeListCard(page, policies, loc) {
  const rowsByRoute = Map.groupBy(page.rows, routeKey);
  const policiesByRoute = Map.groupBy(policies, routeKey);
  const services = (/** @type {RouteDetail} */ route) => {
    const names = new Set(rowsByRoute.get(routeKey(route))?.flatMap(({ service }) => service || []));
    return names.size > 0 && inlineList([...names].map(nameLink));
  };
  const does = (/** @type {RouteDetail} */ route) => [
    h("div", {}, richText(route.does)),
    policyList(policiesByRoute.get(routeKey(route)) ?? []),
  ];
  const routes = [...rowsByRoute.values()].flatMap((rows) => rows.slice(0, 1));
  const tables = runsOfOneEntry(routes).map(({ title, routes }) => {
    const rows = table(
      routes,
      routeKey,
      [
        ["Route", (route) => [muted(number(route.position + 1)), h("div", {}, nameAndMatch(route))], "route"],
        ["Action and policies", does, "block"],
        ["Services", services, "services"],
        ["Defined at", ({ defined }) => defined, "mono origin"],
      ],
      "",
    );
    return h("div.entry", { "data-key": title }, h("h3", {}, title), rows);
  });
  return routeCard(page, loc, tables);
}

/** The routes that lead to one service. @param {RoutePage} page @param {PageLocation} loc */
export function callerCard(page, loc) {
  const from = (/** @type {RouteDetail} */ route) => [
    route.proxy !== null && h("div", {}, nameLink(route.proxy)),
    muted(entryTitle(route)),
  ];
  const rows = table(
    page.rows,
    (route) => `${routeKey(route)} ${route.via}`,
    [
      ["From", from, "address"],
      ["Route", nameAndMatch, "block"],
      ["Action", ({ does }) => richText(does), "block"],
      ["Via", ({ via }) => via],
      ["Share", (route) => `${route.percent_is_maximum ? "up to " : ""}${percent(route.percent)}`, "figure"],
      ["Defined at", ({ defined }) => defined, "mono origin"],
    ],
    "",
  );
  return routeCard(page, loc, rows);
}
