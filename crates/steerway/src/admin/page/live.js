// Polls the API to keep the current view up to date, and shows a banner when that fails.

import { ApiError, apiClient } from "./api.js";
import { clientsView } from "./clients.js";
import { badge, heading, icon } from "./components.js";
import { h, patch, printable } from "./dom.js";
import { explainView } from "./explain.js";
import { currentLocation } from "./location.js";
import { overview } from "./overview.js";
import { problemsView } from "./problems.js";
import { proxiesView } from "./proxies.js";
import { routeView } from "./route.js";
import { searchView } from "./search.js";
import { servicesView } from "./services.js";

/** @import { ApiClient } from "./api.js" */
/** @import { Screen } from "./components.js" */
/** @import { PageLocation } from "./location.js" */

const POLL_MILLISECONDS = 2000;

/** @type {Map<string, (api: ApiClient, loc: PageLocation) => Promise<Screen>>} */
const VIEWS = new Map([
  ["", overview],
  ["problems", problemsView],
  ["services", servicesView],
  ["proxies", proxiesView],
  ["route", routeView],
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

/** Locations that differ only in filters and paging have the same key. @param {PageLocation} loc */
export function viewKey({ view, params }) {
  return JSON.stringify([view, params.get("name"), params.get("address")]);
}

export class LiveView {
  #paused = false;
  #failing = false;
  #isInvalidQuery = false;
  #timer = 0;
  #request = new AbortController();
  /** @type {{key: string, at: Date} | null} */
  #shown = null;

  /** @param {HTMLElement} view @param {HTMLElement} banner @param {HTMLElement} pause */
  constructor(view, banner, pause) {
    this.view = view;
    this.banner = banner;
    this.pause = pause;
    pause.addEventListener("click", () => {
      this.#paused = !this.#paused;
      this.#restartPolling();
    });
    document.addEventListener("visibilitychange", () => this.#restartPolling());
    this.#updateIndicator();
  }

  /** Resolves to false if a later call has superseded this one. */
  async refresh() {
    this.#stop();
    this.#request = new AbortController();
    const { signal } = this.#request;
    const loc = currentLocation();
    this.view.ariaBusy = String(this.#shown?.key !== viewKey(loc));
    this.#isInvalidQuery = false;
    try {
      const screen = await (VIEWS.get(loc.view) ?? unknownView)(apiClient(signal), loc);
      if (signal.aborted) return false;
      this.#show(screen, viewKey(loc));
    } catch (error) {
      if (signal.aborted) return false;
      this.#showError(error, viewKey(loc));
    }
    this.view.ariaBusy = "false";
    this.#updateIndicator();
    if (!this.#paused && !document.hidden && !this.#isInvalidQuery) {
      this.#timer = setTimeout(() => this.refresh(), POLL_MILLISECONDS);
    }
    return true;
  }

  #stop() {
    clearTimeout(this.#timer);
    this.#request.abort();
  }

  #restartPolling() {
    clearTimeout(this.#timer);
    this.#updateIndicator();
    if (!this.#paused && !document.hidden) this.refresh();
  }

  /** @param {Screen} screen @param {string} key */
  #show({ title, content }, key) {
    document.title = `${printable(title)} · Steerway`;
    this.view.ariaLabel = printable(title);
    const focused = document.activeElement;
    const card = focused?.closest("section");
    patch(this.view, [h("div.stack", { "data-key": key }, ...content)]);
    // If the update removes what has the focus, the keyboard goes on from its card.
    if (focused && !focused.isConnected)
      (card?.isConnected ? card : this.view).focus({ preventScroll: true });
    patch(this.banner, []);
    this.#shown = { key, at: new Date() };
    this.#failing = false;
  }

  /** @param {unknown} error @param {string} key */
  #showError(error, key) {
    if (!(error instanceof ApiError)) console.error(error);
    const { message, fix, isInvalidQuery } =
      error instanceof ApiError
        ? error
        : new ApiError("The page cannot show the response.", `${error}. Reload it.`);
    if (this.#shown?.key !== key) {
      this.#shown = null;
      patch(this.view, []);
    }
    const age = this.#shown && ` What you see is from ${this.#shown.at.toLocaleTimeString()}.`;
    document.title = "Not live · Steerway";
    patch(this.banner, [h("p.notice", {}, icon("bad"), h("span", {}, h("b", {}, message), ` ${fix}`, age))]);
    this.#failing = true;
    this.#isInvalidQuery = isInvalidQuery;
  }

  #updateIndicator() {
    const failure = badge("bad", this.#isInvalidQuery ? "Not live" : "Retrying");
    const running = this.#failing ? failure : badge("good", "Live");
    this.view.classList.toggle("outdated", this.#failing);
    this.pause.title = this.#paused ? "Resume the updates" : "Pause the updates";
    patch(this.pause, [this.#paused ? badge("idle", "Paused") : running]);
  }
}
