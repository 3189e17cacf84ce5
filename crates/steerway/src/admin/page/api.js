// Asks the admin API.

const DEADLINE_SECONDS = 10;

/** @typedef {Record<string, string | number | null>} Query */
/** @typedef {{status: Status, services: Services, explain: Explanation}} Answers */
/** @typedef {<Path extends keyof Answers>(path: Path, query: Query) => Promise<Answers[Path]>} Ask */

/** A request that gave no answer, with what to do about it. */
export class Failure extends Error {
  /** @param {string} headline @param {string} advice */
  constructor(headline, advice) {
    super(headline);
    this.advice = advice;
  }
}

/**
 * @param {AbortSignal} cancel
 * @returns {Ask}
 */
export function asker(cancel) {
  return async (path, query) => {
    const given = Object.entries(query).flatMap(([key, value]) =>
      value === null ? [] : [[key, `${value}`]],
    );
    const deadline = AbortSignal.timeout(DEADLINE_SECONDS * 1000);
    const signal = AbortSignal.any([cancel, deadline]);
    let response;
    let text;
    try {
      response = await fetch(`v1/${path}?${new URLSearchParams(given)}`, { signal, cache: "no-store" });
      text = await response.text();
    } catch {
      const cause = deadline.aborted ? `Nothing came within ${DEADLINE_SECONDS} s` : "The connection failed";
      throw new Failure("Steerway does not answer.", `${cause}: is it running at ${location.host}?`);
    }
    const answer = parse(text);
    if (response.ok && answer) return answer;
    const cause = answer?.error ?? "The answer is not Steerway's: is a proxy in between?";
    throw new Failure(`The request failed, with status ${response.status}.`, cause);
  };
}

/** @param {string} text */
function parse(text) {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}
