// The changes that not all Envoys of a proxy have.

import { badge, card, muted, nameLink, table } from "./components.js";
import { h } from "./dom.js";
import { capitalize, number } from "./format.js";

/** @param {{requests: number, errors: number}} counts */
function errors({ requests, errors }) {
  return requests ? `${number(errors)} of ${number(requests)}` : muted("no requests");
}

/** @param {RolloutStatus} rollout */
function state({ phase, summary, cause, answers, other_answers, has_newer_change }) {
  const compared = ["Errors: ", errors(answers), ", and on the other Envoys ", errors(other_answers)];
  return [
    badge(phase === "halted" ? "bad" : "warn", capitalize(summary)),
    cause && h("p", {}, capitalize(cause)),
    phase === "baking" && h("p", {}, ...compared),
    has_newer_change && h("p", {}, "A newer change waits until this one has ended."),
  ];
}

/** @param {RolloutStatus} rollout */
function changes({ changes, change_count }) {
  const more = change_count - changes.length;
  return [...changes.map((change) => h("p", {}, change)), more > 0 && muted(`and ${number(more)} more`)];
}

/** @param {Status} status */
export function rolloutCard({ rollouts }) {
  const rows = table(
    rollouts,
    ({ proxy, tenant }) => `${proxy} ${tenant}`,
    [
      ["Proxy", ({ proxy }) => nameLink(proxy)],
      rollouts.some(({ tenant }) => tenant) && ["Namespace", ({ tenant }) => tenant ?? muted("none")],
      ["State", state, "block"],
      ["Change", changes, "block"],
    ],
    "",
  );
  return rollouts.length > 0 && card("Rollouts", null, rows);
}
