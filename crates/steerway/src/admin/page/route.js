// Where one request goes, and why, as `steerway route` shows it.

import { ApiError } from "./api.js";
import {
  badge,
  card,
  detailList,
  heading,
  icon,
  inlineList,
  muted,
  nameLink,
  pageOf,
  pager,
  richText,
  table,
} from "./components.js";
import { h } from "./dom.js";
import { capitalize, number, percent, plural, sum } from "./format.js";
import { explainHref } from "./location.js";
import { policyList } from "./policies.js";
import { routeForm, submittedQuery } from "./route-form.js";
import { nameAndMatch } from "./route-list.js";

/** @import { ApiClient } from "./api.js" */
/** @import { Screen, Tone } from "./components.js" */
/** @import { Content } from "./dom.js" */
/** @import { PageLocation } from "./location.js" */
/** @import { RouteQuery } from "./route-form.js" */

const SUGGESTED_PROXIES = 500;

/** @param {string | null} text */
function mono(text) {
  return text !== null && h("span.mono", {}, text);
}

/** @param {RouteReport} report @returns {Tone} */
function outcomeTone({ action, backends, checks }) {
  if (action === "none") return "bad";
  if (checks.some(({ verdict }) => verdict === "answers")) return "warn";
  if (action !== "forward") return "idle";
  const usable = backends.filter(({ endpoints }) => endpoints !== 0);
  if (!usable.length) return "bad";
  const isWhole = usable.length === backends.length && sum(usable.map((backend) => backend.percent)) > 99.9;
  if (!isWhole) return "warn";
  return checks.some(({ verdict }) => verdict === "depends") ? "idle" : "good";
}

/** @param {Tone} tone @param {string} text @param {RouteQuery} query @param {Content[]} details */
function outcomeCard(tone, text, { url }, ...details) {
  const summary = h("p.outcome", {}, icon(tone), h("span", {}, richText(capitalize(text))));
  // The form may have been edited since.
  return card("Outcome", mono(url ?? null), summary, ...details);
}

/** @param {RouteReport} report @param {RouteQuery} query */
function reportedOutcome(report, query) {
  const { summary, status, grpc_status, location, body, host, path, checks, notes } = report;
  const open = checks
    .filter(({ verdict }) => verdict === "depends")
    .map(({ policy }) => h("code", {}, policy));
  const details = detailList([
    ["Depends on", open.length > 0 && inlineList(open)],
    ["Status", status !== null && `${status}`],
    ["gRPC status", grpc_status],
    ["Location", mono(location)],
    ["Host that the backend sees", mono(host)],
    ["Path that the backend sees", mono(path)],
    ["Body", body && h("span.mono.body", {}, body)],
  ]);
  const remarks = notes.map((note) => h("p.remark", {}, muted("Note: "), richText(note)));
  return outcomeCard(outcomeTone(report), summary, query, details.hasChildNodes() && details, remarks);
}

/** @param {RouteReport} report */
function listenerCard({ proxy, listener, virtual_host, normalized_path }) {
  if (!listener) return null;
  const about = detailList([
    ["Proxy", proxy !== null && nameLink(proxy)],
    ["Address", mono(listener.address)],
    ["Protocol", listener.protocol],
    ["Filter chain's server name", mono(listener.server_name)],
    ["Virtual host", mono(virtual_host)],
    ["Normalised path", mono(normalized_path)],
    ["Defined at", mono(listener.defined)],
    ["Policies", policyList(listener.policies)],
  ]);
  return card("Listener", null, about);
}

/** @param {RouteReport} report @param {PageLocation} loc */
function skippedCard({ proxy, route, skipped, skipped_count }, loc) {
  if (!skipped_count) return null;
  const rows = table(
    pageOf(skipped, loc, "skipped"),
    ({ name, matches }) => `${name} ${matches}`,
    [
      ["Route", nameAndMatch],
      ["Why not", ({ why }) => richText(why), "block"],
      ["Defined at", ({ defined }) => defined, "mono origin"],
    ],
    "",
  );
  const pages = pager(loc, skipped.length, "routes that do not match", "skipped");
  const cut = [
    `${number(skipped.length)} of ${number(skipped_count)} are listed. `,
    proxy === null
      ? "The service's view has all its routes."
      : h("a", { href: explainHref(proxy) }, "List all routes of the proxy"),
  ];
  return card(
    route ? "Earlier routes that do not match" : "Routes that do not match",
    plural(skipped_count, "route"),
    pages && h("div.tools", {}, pages),
    rows,
    skipped_count > skipped.length && h("p.cut", {}, cut),
  );
}

/** @param {RouteReport} report */
function routeCard({ route, policies }) {
  if (!route) return null;
  const about = detailList([
    ["Name", route.name],
    ["Matches", richText(route.matches)],
    ["Defined at", mono(route.defined)],
    ["Policies", policyList(policies)],
  ]);
  return card("Route", null, about);
}

/** @param {Check} check */
function verdictBadge({ verdict, status }) {
  if (verdict === "passes") return badge("good", "Passes");
  if (verdict === "depends") return badge("warn", "Depends");
  return badge("bad", status === null ? "Closes the connection" : `Answers ${status}`);
}

/** @param {Check[]} checks */
function checkCard(checks) {
  const rows = table(
    checks,
    ({ policy }) => policy,
    [
      ["Policy", ({ policy }) => h("code", {}, policy)],
      ["Verdict", verdictBadge],
      ["Why", ({ why }) => richText(why), "block wide"],
    ],
    "",
  );
  return checks.length > 0 && card("Checks", "In the order in which they see the request", rows);
}

/** @param {BackendShare} backend */
function servedEndpoints({ endpoints }) {
  if (endpoints === null) return muted("Not known");
  return endpoints ? number(endpoints) : badge("bad", "None");
}

/** @param {BackendShare[]} backends */
function backendCard(backends) {
  const hasPolicies = backends.some(({ policies }) => policies.length > 0);
  const rows = table(
    backends,
    ({ service }) => service,
    [
      ["Service", ({ service }) => nameLink(service)],
      hasPolicies && ["Policies", ({ policies }) => policyList(policies), "block"],
      ["Share", (backend) => percent(backend.percent), "figure"],
      ["Served endpoints", servedEndpoints, "figure"],
    ],
    "",
  );
  return backends.length > 0 && card("Backends", null, rows);
}

/** @param {ApiClient} api @param {RouteQuery} query @param {PageLocation} loc */
async function answer(api, query, loc) {
  try {
    const report = await api("route", query);
    const steps = [
      listenerCard(report),
      skippedCard(report, loc),
      routeCard(report),
      checkCard(report.checks),
      backendCard(report.backends),
    ];
    return { outcome: reportedOutcome(report, query), steps };
  } catch (error) {
    if (!(error instanceof ApiError && error.isInvalidQuery)) throw error;
    const text = error.status === 400 ? error.fix : "the URL and the headers are too long: shorten them";
    return { outcome: outcomeCard("bad", text, {}), steps: [] };
  }
}

/** @param {ApiClient} api @param {PageLocation} loc @returns {Promise<Screen>} */
export async function routeView(api, loc) {
  const query = submittedQuery();
  const [serviceList, result] = await Promise.all([
    api("services", { limit: 0, proxy_limit: SUGGESTED_PROXIES }),
    query && answer(api, query, loc),
  ]);
  const content = [
    heading("Route", "Where a request would go, by this replica's configuration. No request is sent."),
    routeForm(serviceList),
    // Screen readers announce a status only if its element was there before.
    h("div", { id: "outcome", role: "status", "data-key": "outcome" }, result?.outcome),
    result?.steps,
  ];
  return { title: "Route", content };
}
