// The certificates of the mesh's members.

import { card, table } from "./components.js";
import { duration, number, plural } from "./format.js";

/** @param {Status} status */
export function meshCard({ mesh: { members, first_to_end, roots } }) {
  if (!first_to_end) return null;
  const { node, seconds_left } = first_to_end;
  const when =
    seconds_left < 0 ? `ended ${duration(-seconds_left)} ago` : `ends in ${duration(seconds_left)}`;
  const rows = table(
    roots,
    ({ fingerprint }) => fingerprint,
    [
      ["Root", ({ fingerprint }) => fingerprint],
      ["Trusted by", ({ trusted_by }) => number(trusted_by), "figure"],
      ["Certificates", ({ certificates }) => number(certificates), "figure"],
    ],
    "",
  );
  return card("Mesh", `${plural(members, "member")}. The first certificate, that of ${node}, ${when}.`, rows);
}
