// Services, proxies and clients that match what is typed.

import { clientTable } from "./clients.js";
import { card, clientLink, heading, nameLink, table } from "./components.js";
import { h } from "./dom.js";
import { capitalize, number } from "./format.js";
import { explainHref, viewHref } from "./location.js";
import { proxyTable } from "./proxies.js";
import { FAILING_SERVICES, serviceTable } from "./services.js";

/** @import { ApiClient } from "./api.js" */
/** @import { Screen } from "./components.js" */
/** @import { PageLocation } from "./location.js" */

/**
 * The matches of one kind. The API lists the best first.
 * @typedef {object} Matches
 * @property {string} view that lists them all
 * @property {string} noun what one of `names` is
 * @property {string[]} names of those that are shown
 * @property {number} total
 * @property {Element | null} rows
 */

const SHOWN = 10;

/** @param {Matches[]} groups @param {ClientStatus[]} clients @param {string} text in lower case */
function exactMatches(groups, clients, text) {
  /** @type {Map<string, Set<string>>} */
  const nouns = new Map();
  for (const { noun, names } of groups) {
    for (const name of names.filter((name) => name.toLowerCase() === text)) {
      nouns.set(name, (nouns.get(name) ?? new Set()).add(noun));
    }
  }
  const matches = [
    ...[...nouns].map(([name, all]) => ({ key: name, link: nameLink(name), kind: [...all].join(", ") })),
    ...clients
      .filter(({ address }) => address === text)
      .map((client) => ({ key: client.node, link: clientLink(client), kind: "client's address" })),
  ];
  const rows = table(
    matches,
    ({ key }) => key,
    [
      ["Name", ({ link }) => link],
      ["Kind", ({ kind }) => capitalize(kind)],
    ],
    "",
  );
  return matches.length > 0 && card("Exact matches", null, rows);
}

/** @param {Matches} matches @param {string} search */
function matchCard({ view, names, total, rows }, search) {
  const all = h("a", { href: viewHref(view, { search }) }, `List all ${number(total)}`);
  return card(capitalize(view), total > names.length && [`The first ${names.length}. `, all], rows);
}

/** @param {string} search @param {boolean} isFound */
function summary(search, isFound) {
  if (!isFound) {
    const label = "Look for a similar name, a removed one, or a client that has disconnected";
    return ["Nothing matches. ", h("a", { href: explainHref(search) }, label), "."];
  }
  const [enter, down, back] = ["Enter", "↓", "Esc"].map((key) => h("kbd", {}, key));
  return [enter, " opens the best match, ", down, " picks another, and ", back, " goes back."];
}

/** @param {ApiClient} api @param {PageLocation} loc @returns {Promise<Screen>} */
export async function searchView(api, loc) {
  const search = loc.params.get("search") ?? "";
  const [{ services, matching, proxies, matching_proxies }, status] = await Promise.all([
    api("services", { search, limit: SHOWN, proxy_search: search, proxy_limit: SHOWN }),
    api("status", { search, limit: SHOWN, ...FAILING_SERVICES }),
  ]);
  /** @type {Matches[]} */
  const groups = [
    {
      view: "services",
      noun: "service",
      names: services.map(({ name }) => name),
      total: matching,
      rows: serviceTable(services, status.problems, ""),
    },
    {
      view: "proxies",
      noun: "proxy",
      names: proxies.map(({ name }) => name),
      total: matching_proxies,
      rows: proxyTable(proxies, ""),
    },
    {
      view: "clients",
      noun: "node id",
      names: status.clients.map(({ node }) => node),
      total: status.matching,
      rows: clientTable(status.clients, ""),
    },
  ].filter(({ total }) => total > 0);
  const text = search.toLowerCase();
  const hasPrefix = (/** @type {Matches} */ { names }) => Number(names[0]?.toLowerCase().startsWith(text));
  groups.sort((a, b) => hasPrefix(b) - hasPrefix(a));
  const isOneMatch = groups.length === 1 && groups[0]?.total === 1;
  const content = [
    heading(`Search for “${search}”`, summary(search, groups.length > 0)),
    !isOneMatch && exactMatches(groups, status.clients, text),
    groups.map((matches) => matchCard(matches, search)),
  ];
  return { title: "Search", content };
}
