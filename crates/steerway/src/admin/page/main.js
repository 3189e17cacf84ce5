// Starts the page, and follows links, typing and keys.

import { Live, subjectOf } from "./live.js";
import { explaining, here, to, varied } from "./place.js";

const TYPING_MILLISECONDS = 150;

/** @template {HTMLElement} Kind @param {string} id @param {new () => Kind} kind */
function element(id, kind) {
  const found = document.getElementById(id);
  if (found instanceof kind) return found;
  throw new Error(`the page has no #${id}`);
}

const view = element("view", HTMLElement);
const search = element("search", HTMLInputElement);
const live = new Live(view, element("banner", HTMLElement), element("pause", HTMLElement));

/** The last list or overview, as it was left. Escape leads back to it. */
let home = { hash: to(""), scroll: 0, link: "" };
let last = { place: here(), hash: location.hash || to("") };
let typing = 0;

/** @param {string} name of a view */
function isAside(name) {
  return name === "search" || name === "explain";
}

function links() {
  return [...view.querySelectorAll("a")];
}

/** The first link of each row. */
function rowLinks() {
  return [...view.querySelectorAll("tbody tr")].flatMap((row) => row.querySelector("a") ?? []);
}

function reflect() {
  const { view: name, params } = here();
  for (const tab of element("tabs", HTMLElement).querySelectorAll("a")) {
    tab.ariaCurrent = tab.hash === to(name) ? "page" : null;
  }
  if (name !== "search") search.value = "";
  else if (document.activeElement !== search) search.value = params.get("search") ?? "";
}

async function arrive() {
  const [place, hash] = [here(), location.hash || to("")];
  const moved = subjectOf(place) !== subjectOf(last.place);
  const returned = isAside(last.place.view) && hash === home.hash;
  if (moved && !isAside(last.place.view)) {
    home = { hash: last.hash, scroll: scrollY, link: document.activeElement?.getAttribute("href") ?? "" };
  }
  last = { place, hash };
  reflect();
  if (!(await live.refresh()) || !moved) return;
  scrollTo(0, returned ? home.scroll : 0);
  if (document.activeElement === search) return;
  const origin = returned ? links().find((link) => link.getAttribute("href") === home.link) : null;
  (origin ?? view).focus({ preventScroll: true });
}

/** Shows what is typed in a field, and adds no step to the history for each letter. @param {HTMLInputElement} field */
function apply(field) {
  clearTimeout(typing);
  const text = field.value.trim();
  if (field !== search) history.replaceState(null, "", varied(here(), { search: text, offset: 0 }));
  else if (here().view === "search")
    history.replaceState(null, "", text ? to("search", { search: text }) : home.hash);
  else if (text) history.pushState(null, "", to("search", { search: text }));
  return arrive();
}

async function openBestMatch() {
  const text = search.value.trim();
  if (!text) return;
  await apply(search);
  if (search.value.trim() !== text) return;
  const found = rowLinks().map((link) => link.hash);
  search.blur();
  location.hash = found.includes(explaining(text)) ? explaining(text) : (found[0] ?? explaining(text));
}

/** @param {EventTarget | null} target */
function leave(target) {
  if (target instanceof HTMLInputElement) {
    const typed = target.value;
    target.value = "";
    if (target === search || !typed) view.focus({ preventScroll: true });
    if (typed) apply(target);
  } else if (isAside(here().view)) {
    location.hash = home.hash;
  }
}

/** Moves between rows, from a field or a row. @param {EventTarget | null} target @param {number} step */
function moveRow(target, step) {
  const rows = rowLinks();
  const row = target instanceof Element ? target.closest("tbody tr") : null;
  if (!row && !(target instanceof HTMLInputElement && step > 0)) return false;
  const next = rows[rows.findIndex((link) => row?.contains(link)) + step];
  (next ?? (step < 0 && here().view === "search" ? search : null))?.focus();
  return true;
}

/** @param {KeyboardEvent} event @returns {boolean} whether the key was used */
function press({ key, target }) {
  if (key === "ArrowDown" || key === "ArrowUp") return moveRow(target, key === "ArrowDown" ? 1 : -1);
  if (key === "Escape") leave(target);
  else if (key === "Enter" && target === search) openBestMatch();
  else if (key === "/" && !(target instanceof HTMLInputElement)) search.focus();
  else return false;
  return true;
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (press(event)) event.preventDefault();
});
document.addEventListener("input", ({ target }) => {
  clearTimeout(typing);
  if (target instanceof HTMLInputElement) typing = setTimeout(() => apply(target), TYPING_MILLISECONDS);
});
addEventListener("hashchange", () => {
  clearTimeout(typing);
  arrive();
});
element("skip", HTMLElement).addEventListener("click", () => view.focus());
history.scrollRestoration = "manual";
arrive();
