// A service's endpoints: what its source says of each, and what Envoys report.

import { badge, card, clientLink, inlineList, muted, pageOf, pager, richText, table } from "./components.js";
import { h } from "./dom.js";
import { ago, capitalize, number, plural } from "./format.js";

/** @import { PageLocation } from "./location.js" */

/** @param {EndpointFailure} failure @param {number} reporting how many Envoys report on the endpoint */
function failureReport({ state, resolved_address, envoys, reporters, seconds_ago }, reporting) {
  const named = reporters.map((reporter) => clientLink(reporter));
  const more = envoys > named.length && `${number(envoys - named.length)} more`;
  return h(
    "div",
    { "data-key": `${state} ${resolved_address}` },
    badge("bad", capitalize(state.replaceAll("_", " "))),
    resolved_address && ` at ${resolved_address}`,
    muted(` seen by ${number(envoys)} of ${plural(reporting, "Envoy")}, reported ${ago(seconds_ago)}: `),
    inlineList(named, more),
  );
}

/** @param {EndpointDetail} endpoint */
function envoysView({ served, reporting_envoys, failures }) {
  if (failures.length) return failures.map((failure) => failureReport(failure, reporting_envoys));
  return served && `No failure seen by ${plural(reporting_envoys, "Envoy")}`;
}

/** Being served is not being healthy, so it is not green. @param {EndpointDetail} endpoint */
function stateBadge({ served }) {
  return served ? badge("idle", "Served") : badge("warn", "Not served");
}

/** @param {EndpointDetail} endpoint */
function severityRank({ served, failures }) {
  if (failures.length) return 0;
  return served ? 2 : 1;
}

/** @param {EndpointDetail[]} endpoints @param {PageLocation} loc */
export function endpointCard(endpoints, loc) {
  const isReported = endpoints.some((endpoint) => endpoint.reporting_envoys > 0);
  const served = endpoints.filter((endpoint) => endpoint.served).length;
  const worstFirst = endpoints.toSorted((a, b) => severityRank(a) - severityRank(b));
  const rows = table(
    pageOf(worstFirst, loc, "endpoints"),
    ({ address }) => address,
    [
      ["Address", ({ address, instance }) => [address, instance && muted(` ${instance}`)], "mono address"],
      ["State", stateBadge],
      ["Why", ({ why }) => richText(why), "block"],
      isReported && ["Envoy's view", envoysView, "block"],
      ["Zone", ({ zone }) => zone],
      ["Priority", ({ priority }) => number(priority), "figure"],
      ["Weight", ({ weight }) => number(weight), "figure"],
    ],
    endpoints.length ? "" : "It has no endpoint of its own.",
  );
  const unreported = "No Envoy reports on them. One that uses them does if `steerway agent --envoy` runs it.";
  const pages = pager(loc, endpoints.length, "endpoints", "endpoints");
  return card(
    "Endpoints",
    endpoints.length > 0 && `${number(served)} of ${number(endpoints.length)} served to clients`,
    pages && h("div.tools", {}, pages),
    rows,
    served > 0 && !isReported && h("p.cut", {}, richText(unreported)),
  );
}
