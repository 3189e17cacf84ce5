// Policies, each with its value and the place where it is set.

import { muted, richText } from "./components.js";
import { h } from "./dom.js";

/** @param {(AppliedPolicy & {backend?: string | null})[]} policies */
export function policyList(policies) {
  const item = (/** @type {(typeof policies)[number]} */ { key, backend, value, defined }) =>
    h(
      "li",
      {},
      h("code", {}, key),
      backend && ` for ${backend}:`,
      " ",
      richText(value),
      defined.length > 0 && muted(` from ${defined.join(" and ")}`),
    );
  return policies.length > 0 && h("ul.policies", { "aria-label": "Policies" }, policies.map(item));
}
