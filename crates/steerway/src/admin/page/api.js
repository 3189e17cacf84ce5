// The client of the admin API.

const TIMEOUT_SECONDS = 10;

/** @typedef {Record<string, string | number | null>} Query */
/** @typedef {{status: Status, services: Services, explain: Explanation, route: RouteReport}} Responses */
/** @typedef {<Path extends keyof Responses>(path: Path, query: Query) => Promise<Responses[Path]>} ApiClient */

/** A failed request, with its fix. */
export class ApiError extends Error {
  /** @param {string} message @param {string} fix @param {number} status of the response, or 0 without one */
  constructor(message, fix, status = 0) {
    super(message);
    this.status = status;
    this.fix = fix;
  }

  /** Whether the request itself is at fault, so that it would fail again. */
  get isInvalidQuery() {
    return [400, 414, 431].includes(this.status);
  }
}

/**
 * @param {AbortSignal} cancel
 * @returns {ApiClient}
 */
export function apiClient(cancel) {
  return async (path, query) => {
    const params = new URLSearchParams(
      Object.entries(query).flatMap(([key, value]) => (value === null ? [] : [[key, `${value}`]])),
    );
    const deadline = AbortSignal.timeout(TIMEOUT_SECONDS * 1000);
    const signal = AbortSignal.any([cancel, deadline]);
    let response;
    let text;
    try {
      // The headers of a request to route may be tokens, and URLs end up in logs.
      response = await (path === "route"
        ? fetch("v1/route", { signal, method: "POST", body: JSON.stringify(Object.fromEntries(params)) })
        : fetch(`v1/${path}?${params}`, { signal, cache: "no-store" }));
      text = await response.text();
    } catch {
      const cause = deadline.aborted
        ? `No response came within ${TIMEOUT_SECONDS} s`
        : "The connection failed";
      throw new ApiError("Steerway does not answer.", `${cause}: is it running at ${location.host}?`);
    }
    const body = parse(text);
    if (response.ok && body) return body;
    const cause = body?.error ?? "The response is not Steerway's: is a proxy in between?";
    throw new ApiError(`The request failed, with status ${response.status}.`, cause, response.status);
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
