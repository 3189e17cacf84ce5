// Starts the page, and handles navigation, typing and keys.

import { LiveView, viewKey } from "./live.js";
import { currentLocation, explainHref, viewHref, withParams } from "./location.js";
import { fillFromLink, saveDraft, submitDraft } from "./route-form.js";

const DEBOUNCE_MILLISECONDS = 150;

/** @template {HTMLElement} T @param {string} id @param {new () => T} kind */
function element(id, kind) {
  const found = document.getElementById(id);
  if (found instanceof kind) return found;
  throw new Error(`the page has no #${id}`);
}

const view = element("view", HTMLElement);
const search = element("search", HTMLInputElement);
const live = new LiveView(view, element("banner", HTMLElement), element("pause", HTMLElement));

/** The last list or overview, as it was left. Escape returns to it. */
let home = { hash: viewHref(""), scroll: 0, link: "" };
let last = { loc: currentLocation(), hash: location.hash || viewHref("") };
let typingTimer = 0;

/** Whether Escape leaves the view. @param {string} name of a view */
function isDetailView(name) {
  return name === "search" || name === "explain";
}

function links() {
  return [...view.querySelectorAll("a")];
}

/** The first link of each row. @param {Element} scope */
function rowLinks(scope = view) {
  return [...scope.querySelectorAll("tbody tr")].flatMap((row) => row.querySelector("a") ?? []);
}

function syncHeader() {
  const { view: name, params } = currentLocation();
  for (const tab of element("tabs", HTMLElement).querySelectorAll("a")) {
    tab.ariaCurrent = tab.hash === viewHref(name) ? "page" : null;
  }
  if (name !== "search") search.value = "";
  else if (document.activeElement !== search) search.value = params.get("search") ?? "";
}

async function handleNavigation() {
  fillFromLink();
  const loc = currentLocation();
  const hash = location.hash || viewHref("");
  const moved = viewKey(loc) !== viewKey(last.loc);
  const returned = isDetailView(last.loc.view) && hash === home.hash;
  if (moved && !isDetailView(last.loc.view)) {
    home = { hash: last.hash, scroll: scrollY, link: document.activeElement?.getAttribute("href") ?? "" };
  }
  last = { loc, hash };
  syncHeader();
  if (!(await live.refresh()) || !moved) return;
  scrollTo(0, returned ? home.scroll : 0);
  if (document.activeElement === search) return;
  const origin = returned ? links().find((link) => link.getAttribute("href") === home.link) : null;
  const field = view.querySelector("[data-initial-focus]");
  (origin ?? (field instanceof HTMLElement ? field : view)).focus({ preventScroll: true });
}

/** The focus stays in the form, for the next edit. @param {HTMLFormElement} form */
async function submit(form) {
  submitDraft(form);
  if (await live.refresh()) document.getElementById("outcome")?.scrollIntoView({ block: "nearest" });
}

/** Shows what is typed in a field, and adds no step to the history for each letter. @param {HTMLInputElement} field */
function applySearch(field) {
  clearTimeout(typingTimer);
  const text = field.value.trim();
  const { search: param, offset } = field.dataset;
  if (param && offset)
    history.replaceState(null, "", withParams(currentLocation(), { [param]: text, [offset]: 0 }));
  else if (currentLocation().view === "search")
    history.replaceState(null, "", text ? viewHref("search", { search: text }) : home.hash);
  else if (text) history.pushState(null, "", viewHref("search", { search: text }));
  return handleNavigation();
}

async function openBestMatch() {
  const text = search.value.trim();
  if (!text) return;
  await applySearch(search);
  if (search.value.trim() !== text) return;
  const found = rowLinks().map((link) => link.hash);
  search.blur();
  location.hash = found.includes(explainHref(text)) ? explainHref(text) : (found[0] ?? explainHref(text));
}

/** @param {EventTarget | null} target */
function handleEscape(target) {
  if (target instanceof HTMLInputElement) {
    const typed = target.value;
    target.value = "";
    if (target === search || !typed) view.focus({ preventScroll: true });
    if (typed) applySearch(target);
  } else if (isDetailView(currentLocation().view)) {
    location.hash = home.hash;
  }
}

/** Moves between rows, from a field or a row. @param {EventTarget | null} target @param {number} step */
function moveRow(target, step) {
  const rows = rowLinks((target instanceof HTMLInputElement && target.closest("section")) || view);
  const row = target instanceof Element ? target.closest("tbody tr") : null;
  if (!row && !(target instanceof HTMLInputElement && step > 0)) return false;
  const next = rows[rows.findIndex((link) => row?.contains(link)) + step];
  (next ?? (step < 0 && currentLocation().view === "search" ? search : null))?.focus();
  return true;
}

/** @param {KeyboardEvent} event @returns {boolean} whether the key was used */
function handleKey({ key, target }) {
  if (key === "ArrowDown" || key === "ArrowUp") return moveRow(target, key === "ArrowDown" ? 1 : -1);
  if (key === "Escape") handleEscape(target);
  else if (key === "Enter" && target === search) openBestMatch();
  else if (key === "Enter" && target instanceof HTMLInputElement) applySearch(target);
  else if (key === "/" && !(target instanceof HTMLInputElement)) search.focus();
  else return false;
  return true;
}

/** @param {EventTarget | null} target */
function formOf(target) {
  return target instanceof HTMLInputElement || target instanceof HTMLTextAreaElement ? target.form : null;
}

document.addEventListener("keydown", (event) => {
  if (event.altKey || event.isComposing) return;
  const form = formOf(event.target);
  const hasModifier = event.ctrlKey || event.metaKey;
  // In a form's fields, every other key keeps its usual meaning.
  if (form && hasModifier && event.key === "Enter") form.requestSubmit();
  else if (form || hasModifier || !handleKey(event)) return;
  event.preventDefault();
});
document.addEventListener("input", ({ target }) => {
  clearTimeout(typingTimer);
  const form = formOf(target);
  if (form) saveDraft(form);
  else if (target instanceof HTMLInputElement)
    typingTimer = setTimeout(() => applySearch(target), DEBOUNCE_MILLISECONDS);
});
document.addEventListener("submit", (event) => {
  event.preventDefault();
  if (event.target instanceof HTMLFormElement) submit(event.target);
});
addEventListener("hashchange", () => {
  clearTimeout(typingTimer);
  handleNavigation();
});
element("skip", HTMLElement).addEventListener("click", () => view.focus());
history.scrollRestoration = "manual";
handleNavigation();
