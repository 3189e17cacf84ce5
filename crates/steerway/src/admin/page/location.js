// The page's state is in the URL's hash, such as `#/clients?state=behind`, so any view can be linked to.
// The route form alone keeps its state in memory.

/** @typedef {{view: string, params: URLSearchParams}} PageLocation */
/** @typedef {Record<string, string | number | null>} Params */

/** @returns {PageLocation} */
export function currentLocation() {
  const [, view = "", query = ""] = /^#?\/?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return { view, params: new URLSearchParams(query) };
}

/** @param {string} view @param {Params} params empty and 0 values are left out */
export function viewHref(view, params = {}) {
  const query = new URLSearchParams(Object.entries(params).flatMap(([k, v]) => (v ? [[k, `${v}`]] : [])));
  return query.size ? `#/${view}?${query}` : `#/${view}`;
}

/** @param {PageLocation} loc @param {Params} changes */
export function withParams(loc, changes) {
  return viewHref(loc.view, { ...Object.fromEntries(loc.params), ...changes });
}

/** @param {string} name @param {string | null} address selects among the clients that share an id */
export function explainHref(name, address = null) {
  return viewHref("explain", { name, address });
}
