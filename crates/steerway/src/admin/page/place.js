// What is shown is all in the URL's hash, such as `#/clients?state=behind`, so any view can be linked to.

/** @typedef {{view: string, params: URLSearchParams}} Place */
/** @typedef {Record<string, string | number | null>} Params */

/** @returns {Place} */
export function here() {
  const [, view = "", query = ""] = /^#?\/?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return { view, params: new URLSearchParams(query) };
}

/** @param {string} view @param {Params} params those that are empty or 0 are left out */
export function to(view, params = {}) {
  const query = new URLSearchParams(Object.entries(params).flatMap(([k, v]) => (v ? [[k, `${v}`]] : [])));
  return query.size ? `#/${view}?${query}` : `#/${view}`;
}

/** @param {Place} place @param {Params} changes */
export function varied(place, changes) {
  return to(place.view, { ...Object.fromEntries(place.params), ...changes });
}

/** @param {string} name */
export function explaining(name) {
  return to("explain", { name });
}
