// The spread over replicas, and how long changes take to land.

import { h, svg } from "./dom.js";
import { card, facts, mark, nothing, quiet } from "./parts.js";
import { capital, latency, number, some, sum } from "./words.js";

/** @import { Tone } from "./parts.js" */

/** @type {Record<ReplicaStatus["condition"], Tone>} */
const CONDITIONS = { fresh: "good", loading: "idle", draining: "idle", stale: "warn", unreachable: "bad" };

/** @param {Status} status */
export function spread({ replicas, problems }) {
  const streams = sum(replicas.map((replica) => replica.streams));
  const most = Math.max(1, ...replicas.map((replica) => replica.streams));
  const diverged = problems.filter(({ kind }) => kind === "replica_diverged").map(({ subject }) => subject);
  const rows = replicas.map((replica, index) => {
    const { address, condition, max_streams, release, config_hash } = replica;
    const differs = condition === "fresh" && diverged.includes(address);
    const bar = svg("rect", { width: `${(100 * replica.streams) / most}%`, height: "100%", rx: 2 });
    const cap = max_streams !== null && quiet(` of ${number(max_streams)}`);
    return h(
      "li",
      { "data-key": address, title: release && `Steerway ${release}, serving ${config_hash}` },
      h("span", {}, h("span.mono", {}, address), index === 0 && replicas.length > 1 && quiet(" this one")),
      differs ? mark("warn", "Differs") : mark(CONDITIONS[condition] ?? "idle", capital(condition)),
      svg("svg", { class: "load", "aria-hidden": "true" }, bar),
      h("span.figure", {}, condition === "unreachable" ? "–" : [number(replica.streams), cap]),
    );
  });
  return card("Replicas", some(streams, "stream"), h("ul.replicas", {}, rows));
}

/** @param {Bucket[]} buckets @param {number} index */
function bound(buckets, index) {
  const upTo = buckets[index]?.up_to_seconds ?? null;
  return upTo === null ? `> ${latency(buckets[index - 1]?.up_to_seconds ?? 0)}` : `≤ ${latency(upTo)}`;
}

/** @param {Bucket[]} buckets @param {number} rank of an acceptance, from the fastest */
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
  const most = Math.max(...buckets.map(({ count }) => count));
  const [width, labelEvery] = [100 / buckets.length, Math.ceil(buckets.length / 5)];
  const bars = buckets.map(({ count, up_to_seconds }, index) => {
    // A single slow one must show beside thousands.
    const height = count ? Math.max(4, (74 * count) / most) : 1;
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
  const words = buckets.flatMap(({ count }, index) =>
    count ? [`${bound(buckets, index)}: ${number(count)}`] : [],
  );
  return svg("svg", { class: "histogram", role: "img", "aria-label": words.join("; ") }, bars);
}

/** @param {Bucket[]} buckets */
export function landing(buckets) {
  const title = "Time for a change to land";
  const all = sum(buckets.map(({ count }) => count));
  if (!all) return card(title, null, nothing("No client has accepted a change yet."));
  const figures = facts([
    ["Half", boundAt(buckets, all / 2)],
    ["99 in 100", boundAt(buckets, all * 0.99)],
    ["Slowest", boundAt(buckets, all)],
  ]);
  return card(title, `${number(all)} accepted`, h("div.landing", {}, figures, histogram(buckets)));
}
