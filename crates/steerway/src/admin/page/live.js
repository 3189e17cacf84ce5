// Keeps the view of the present place up to date, and says so when it cannot.

import { asker, Failure } from "./api.js";
import { clientsView } from "./clients.js";
import { h, patch, printable } from "./dom.js";
import { explainView } from "./explain.js";
import { overview } from "./overview.js";
import { heading, icon, mark } from "./parts.js";
import { here } from "./place.js";
import { problemsView } from "./problems.js";
import { searchView } from "./search.js";
import { servicesView } from "./services.js";

/** @import { Ask } from "./api.js" */
/** @import { Screen } from "./parts.js" */
/** @import { Place } from "./place.js" */

const POLL_MILLISECONDS = 2000;

/** @type {Map<string, (ask: Ask, place: Place) => Promise<Screen>>} */
const VIEWS = new Map([
  ["", overview],
  ["problems", problemsView],
  ["services", servicesView],
  ["clients", clientsView],
  ["search", searchView],
  ["explain", explainView],
]);

/** @returns {Promise<Screen>} */
async function unknownView() {
  return {
    title: "No such view",
    content: [heading("No such view", h("a", { href: "#/" }, "Go to the overview"))],
  };
}

/** Places that differ only in filters and paging have one subject. @param {Place} place */
export function subjectOf({ view, params }) {
  return `${view} ${params.get("name") ?? ""}`;
}

export class Live {
  #paused = false;
  #failing = false;
  #timer = 0;
  #request = new AbortController();
  /** @type {{subject: string, at: Date} | null} */
  #shown = null;

  /** @param {HTMLElement} view @param {HTMLElement} banner @param {HTMLElement} pause */
  constructor(view, banner, pause) {
    this.view = view;
    this.banner = banner;
    this.pause = pause;
    pause.addEventListener("click", () => {
      this.#paused = !this.#paused;
      this.#follow();
    });
    document.addEventListener("visibilitychange", () => this.#follow());
    this.#indicate();
  }

  /** Resolves to whether it ran to its end, and was not overtaken by a later call. */
  async refresh() {
    this.#stop();
    this.#request = new AbortController();
    const { signal } = this.#request;
    const place = here();
    this.view.ariaBusy = String(this.#shown?.subject !== subjectOf(place));
    try {
      const screen = await (VIEWS.get(place.view) ?? unknownView)(asker(signal), place);
      if (signal.aborted) return false;
      this.#show(screen, subjectOf(place));
    } catch (error) {
      if (signal.aborted) return false;
      this.#complain(error, subjectOf(place));
    }
    this.view.ariaBusy = "false";
    this.#indicate();
    if (!this.#paused && !document.hidden) this.#timer = setTimeout(() => this.refresh(), POLL_MILLISECONDS);
    return true;
  }

  #stop() {
    clearTimeout(this.#timer);
    this.#request.abort();
  }

  #follow() {
    clearTimeout(this.#timer);
    this.#indicate();
    if (!this.#paused && !document.hidden) this.refresh();
  }

  /** @param {Screen} screen @param {string} subject */
  #show({ title, content }, subject) {
    document.title = `${printable(title)} · Steerway`;
    patch(this.view, [h("div.stack", { "data-key": subject }, ...content)]);
    patch(this.banner, []);
    this.#shown = { subject, at: new Date() };
    this.#failing = false;
  }

  /** @param {unknown} error @param {string} subject */
  #complain(error, subject) {
    if (!(error instanceof Failure)) console.error(error);
    const { message, advice } =
      error instanceof Failure
        ? error
        : new Failure("The page cannot show the answer.", `${error}. Reload it.`);
    if (this.#shown?.subject !== subject) {
      this.#shown = null;
      patch(this.view, []);
    }
    const age = this.#shown && ` What you see is from ${this.#shown.at.toLocaleTimeString()}.`;
    document.title = "Not live · Steerway";
    patch(this.banner, [
      h("p.notice", {}, icon("bad"), h("span", {}, h("b", {}, message), ` ${advice}`, age)),
    ]);
    this.#failing = true;
  }

  #indicate() {
    const running = this.#failing ? mark("bad", "Retrying") : mark("good", "Live");
    this.view.classList.toggle("outdated", this.#failing);
    patch(this.pause, [this.#paused ? mark("idle", "Paused") : running]);
  }
}
