"""Drives one tab of Chromium: one JSON command a line in, one JSON reply a line out."""

import json
import sys
from typing import Any

from playwright.sync_api import ConsoleMessage, Error, Page, expect, sync_playwright

TIMEOUT_MILLISECONDS = 50_000
FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-proxy-server",
    # Nothing but loopback can be reached.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.*",
]


class Tab:
    def __init__(self, page: Page) -> None:
        self.page = page
        self.requests: list[str] = []
        self.errors: list[str] = []
        page.set_default_timeout(TIMEOUT_MILLISECONDS)
        page.on("request", lambda request: self.requests.append(request.url))
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("console", self.on_console)

    def on_console(self, message: ConsoleMessage) -> None:
        if message.type in ("error", "warning"):
            self.errors.append(message.text)

    def execute(self, command: list[Any]) -> Any:
        page = self.page
        match command:
            case ["open", url]:
                page.goto(url)
            case ["reload"]:
                page.reload()
            case ["press", key]:
                page.keyboard.press(key)
            case ["type", text]:
                page.keyboard.type(text)
            case ["fill", selector, text]:
                page.locator(selector).fill(text)
            case ["click", selector]:
                page.locator(selector).click()
            case ["shows", selector, text]:
                expect(page.locator(selector)).to_contain_text([text])
            case ["count", selector, count]:
                expect(page.locator(selector)).to_have_count(count)
            case ["prefer", scheme]:
                page.emulate_media(color_scheme=scheme)
            case ["resize", width, height]:
                page.set_viewport_size({"width": width, "height": height})
            case ["evaluate", script]:
                return page.evaluate(script)
            case ["record"]:
                # A round trip, so that every earlier event has arrived.
                page.evaluate("0")
                return {"requests": self.requests, "errors": self.errors}
            case _:
                raise ValueError(f"no such command: {command}")
        return None


def main(chromium: str) -> None:
    expect.set_options(timeout=TIMEOUT_MILLISECONDS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=FLAGS)
        tab = Tab(browser.new_page())
        for line in sys.stdin:
            try:
                reply = {"value": tab.execute(json.loads(line))}
            except (AssertionError, Error) as error:
                shown = tab.page.inner_text("body")
                reply = {"error": f"{error}\n{tab.errors}\nThe page shows:\n{shown}"}
            print(json.dumps(reply), flush=True)
        browser.close()


main(sys.argv[1])
