// Charts of the streams on each replica, and of the time from a change to its ACK.

import { badge, card, detailList, emptyState, muted } from "./components.js";
import { h, svg } from "./dom.js";
import { latency, number, plural, sum } from "./format.js";

/** @import { Tone } from "./components.js" */

/** @type {Record<ReplicaStatus["condition"], [Tone, string]>} */
const CONDITIONS = {
  fresh: ["good", "Ready"],
  loading: ["idle", "Loading"],
  draining: ["idle", "Draining"],
  stale: ["warn", "Stale"],
  unreachable: ["bad", "Unreachable"],
};

/** @param {ReplicaStatus} replica @param {Problem[]} problems */
function replicaBadges({ address, condition }, problems) {
  const find = (/** @type {string} */ kind) =>
    problems.find((problem) => problem.kind === kind && problem.replicas.includes(address));
  const diverged = find("replica_diverged");
  const faults = [
    find("refused") && badge("bad", "Refuses clients"),
    // Without a majority, no replica is the odd one.
    diverged && badge("warn", diverged.subject === address ? "Diverged" : "No majority"),
  ].filter(Boolean);
  return condition === "fresh" && faults.length ? faults : [badge(...CONDITIONS[condition]), ...faults];
}

/** @param {Status} status */
export function replicaCard({ replicas, problems }) {
  const streams = sum(replicas.map((replica) => replica.streams));
  const max = Math.max(1, ...replicas.map((replica) => replica.streams));
  const releases = new Set(replicas.flatMap(({ release }) => release || []));
  const rows = replicas.map((replica, index) => {
    const { address, condition, max_streams, release } = replica;
    const bar = svg("rect", { width: `${(100 * replica.streams) / max}%`, height: "100%", rx: 2 });
    const cap = max_streams !== null && muted(` of ${number(max_streams)}`);
    return h(
      "li",
      { "data-key": address },
      h(
        "span",
        {},
        h("span.mono", {}, address),
        releases.size > 1 && muted(` ${release}`),
        index === 0 && replicas.length > 1 && muted(" this one"),
      ),
      h("span.conditions", {}, replicaBadges(replica, problems)),
      svg("svg", { class: "load", "aria-hidden": "true" }, bar),
      h("span.figure", {}, condition === "unreachable" ? "–" : [number(replica.streams), cap]),
    );
  });
  return card("Replicas", plural(streams, "stream"), h("ul.replicas", {}, rows));
}

/** @param {Bucket[]} buckets @param {number} index */
function bound(buckets, index) {
  const upTo = buckets[index]?.up_to_seconds ?? null;
  return upTo === null ? `> ${latency(buckets[index - 1]?.up_to_seconds ?? 0)}` : `≤ ${latency(upTo)}`;
}

/** @param {Bucket[]} buckets @param {number} rank of an ACK, from the fastest */
function boundAt(buckets, rank) {
  let seen = 0;
  const index = buckets.findIndex(({ count }) => {
    seen += count;
    return seen >= rank;
  });
  return bound(buckets, index);
}

/** @param {Bucket[]} buckets */
function histogram(buckets) {
  const max = Math.max(...buckets.map(({ count }) => count));
  const width = 100 / buckets.length;
  const labelEvery = Math.ceil(buckets.length / 5);
  const bars = buckets.map(({ count, up_to_seconds }, index) => {
    // A single slow ACK must show beside thousands.
    const height = count ? Math.max(4, (74 * count) / max) : 1;
    const box = {
      x: `${index * width}%`,
      y: `${76 - height}%`,
      width: `${width - 0.8}%`,
      height: `${height}%`,
    };
    const tip = svg("title", {}, `${bound(buckets, index)}: ${number(count)}`);
    const labelled = up_to_seconds !== null && index % labelEvery === 0 && index < buckets.length - 1;
    return [
      svg("rect", { ...box, rx: 1.5, class: !count && "empty" }, tip),
      labelled && svg("text", { x: `${(index + 1) * width}%`, y: "97%" }, latency(up_to_seconds)),
    ];
  });
  const labels = buckets.flatMap(({ count }, index) =>
    count ? [`${bound(buckets, index)}: ${number(count)}`] : [],
  );
  return svg("svg", { class: "histogram", role: "img", "aria-label": labels.join("; ") }, bars);
}

/** @param {Bucket[]} buckets */
export function ackLatencyCard(buckets) {
  const title = "Time from change to ACK";
  const all = sum(buckets.map(({ count }) => count));
  if (!all)
    return card(title, null, emptyState("No client has accepted a change since the replicas started."));
  const figures = detailList([
    ["p50", boundAt(buckets, all / 2)],
    ["p99", boundAt(buckets, all * 0.99)],
    ["Max", boundAt(buckets, all)],
  ]);
  return card(title, plural(all, "ACK"), h("div.ack-latency", {}, figures, histogram(buckets)));
}
