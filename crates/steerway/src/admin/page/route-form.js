// The form for `steerway route`. Headers and URLs may hold tokens, so what is typed is kept in memory only:
// never in the page's URL, its history or any storage.

import { h } from "./dom.js";
import { currentLocation, viewHref } from "./location.js";

/** @import { Attributes } from "./dom.js" */
/** @typedef {Record<string, string>} RouteQuery */

/** What a link to the form may fill in. */
const LINKED_FIELDS = ["url", "proxy"];
const METHODS = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"];

/** What the fields hold, for when the form is shown again. @type {RouteQuery} */
let draft = {};
/** @type {RouteQuery | null} */
let submitted = null;
/** A new key replaces the form, whose fields an update never touches. */
let formKey = 0;

export function submittedQuery() {
  return submitted;
}

/** Moves the values of a link into the form, and out of the URL, so that going back does not undo later edits. */
export function fillFromLink() {
  const { view, params } = currentLocation();
  if (view !== "route" || !LINKED_FIELDS.some((name) => params.has(name))) return;
  draft = Object.fromEntries(LINKED_FIELDS.map((name) => [name, params.get(name) ?? ""]));
  submitted = draft.url ? draft : null;
  formKey += 1;
  history.replaceState(null, "", viewHref("route"));
}

/** @param {HTMLFormElement} form */
export function saveDraft(form) {
  draft = Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, String(value)]));
}

/** @param {HTMLFormElement} form */
export function submitDraft(form) {
  saveDraft(form);
  submitted = draft;
  history.replaceState(null, "", viewHref("route"));
}

/** @param {string} name @param {string} label @param {string} hint @param {Attributes} attributes */
function field(name, label, hint, attributes) {
  const id = `route-${name}`;
  const shared = {
    id,
    name,
    "aria-describedby": `${id}-hint`,
    // Without this, a browser stores the value with the history entry.
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
    ...attributes,
  };
  const control = h(name === "headers" ? "textarea" : "input", shared);
  if (control instanceof HTMLInputElement || control instanceof HTMLTextAreaElement) {
    control.value = draft[name] ?? "";
  }
  return h(
    `div.field.${name}`,
    {},
    h("label", { for: id }, label),
    control,
    h("small.muted", { id: `${id}-hint` }, hint),
  );
}

/** @param {string} id @param {string[]} values */
function suggestions(id, values) {
  const options = values.map((value) => h("option", { value }));
  return h("datalist", { id }, options);
}

/** @param {Services} serviceList */
export function routeForm({ proxies, matching_proxies }) {
  const names = proxies.map(({ name }) => name);
  const only = matching_proxies === 1 && names[0];
  const unlisted = matching_proxies > names.length ? ` The first ${names.length} are suggested.` : "";
  return h(
    "form.card.route-form",
    { "data-key": formKey, "aria-label": "Request", autocomplete: "off" },
    field("url", "URL", "http, https, tcp, tls or udp; or xds:///SERVICE/METHOD", {
      required: "required",
      inputmode: "url",
      placeholder: "https://shop.example.com/cart",
      "data-initial-focus": "true",
    }),
    field(
      "proxy",
      "Proxy",
      only ? "Optional, since there is only one" : `Not needed for an xds:/// target.${unlisted}`,
      {
        list: "route-proxies",
        placeholder: only,
      },
    ),
    field("method", "Method", "Optional", { list: "route-methods", placeholder: "GET" }),
    field("headers", "Headers", "One NAME: VALUE on each line. Ctrl+Enter submits.", { rows: 2 }),
    field("listener", "Listener", "Optional: [IP:]PORT, if not the URL's port", {}),
    field("client_ip", "Client address", "Optional: an IP address", {}),
    h("button.primary", { type: "submit" }, "Find the route"),
    suggestions("route-proxies", names),
    suggestions("route-methods", METHODS),
  );
}
