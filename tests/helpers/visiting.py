"""A person at the page, in headless Chromium, or in the Firefox that `FIREFOX` names."""

import os
import shutil
import threading
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from teeter.agents.loading import Entrant, resolve_agents
from teeter.envs.core.game import Game
from teeter.experiments.browser.playing import PlayPage
from teeter.experiments.browser.server import Server

CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
FIREFOX = shutil.which(os.environ.get("FIREFOX", ""))
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]
DESKTOP, PHONE = {"width": 1100, "height": 700}, {"width": 390, "height": 800}
expect.set_options(timeout=120_000)  # The first game may have to compile its kernels.

# Where the picture shows a block, unless it is hidden. The id null means the block in hand.
_FIND = """async (id) => {
  const { main } = (await import("./stage.js")).stage;
  await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
  const solid = main.solids.find(({ thing }) => (id === null ? thing.isGhost : thing.id === id));
  const middle = (all) => [0, 1].map((i) => all.reduce((sum, p) => sum + p[i], 0) / all.length);
  const tries = solid.faces.flatMap(({ points }) => {
    const centre = middle(points);
    return [centre, ...points.map((corner) => middle([corner, corner, centre]))];
  });
  const isClear = ([x, y]) => main.arrows.every(({ middle, tip }) =>
    [middle, tip].every(([u, v]) => Math.hypot(x - u, y - v) > 15));
  const { left, top } = main.canvas.getBoundingClientRect();
  const point = tries.find((each) => main.at(each) === solid && isClear(each));
  return point ? [left + point[0], top + point[1]] : null;
}"""
_PAINTED = """async () => {
  const { main } = (await import("./stage.js")).stage;
  await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
  return main.solids.map(({ thing }) => thing);
}"""


@contextmanager
def launched(downloads=None):
    with sync_playwright() as playwright:
        if FIREFOX:
            yield playwright.firefox.launch(
                executable_path=FIREFOX, channel="moz-firefox", downloads_path=downloads
            )
        else:
            yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


def set_up(offer):
    return (
        offer["spots"][offer["start"]] if offer["first"] is None else offer["acts"][offer["first"]]
    )


def is_mishap(before, action, after):
    """Whether a move brought blocks down, other than by Wreck's ball, or lost by a fault."""
    if after.is_over and after.result().outcome not in ("cleared", "max_turns"):
        return before.mover in after.result().losers
    return after.fallen > 0 and before.move_of(action).verb != "swing"


def table(game, people=(0,), agent="careful", seed=0, **options):
    chosen = Game(game, options)
    rival = agent if isinstance(agent, Entrant) else resolve_agents([agent], chosen)[0]
    return PlayPage(chosen, rival, people, seed)


@contextmanager
def serving(shown):
    with Server(0) as server:
        thread = threading.Thread(target=server.run, args=[shown])
        thread.start()
        try:
            yield server
        finally:
            server.stop()
            thread.join()


@contextmanager
def visiting(browser, shown, viewport=DESKTOP, motion="reduce"):
    """With reduced motion, the page skips what moves."""
    faults, requests = [], []
    with (
        serving(shown) as server,
        browser.new_context(viewport=viewport, reduced_motion=motion) as context,
    ):
        context.set_default_timeout(120_000)
        if FIREFOX and motion == "reduce":  # A stock Firefox cannot emulate it.
            context.add_init_script("window.matchMedia = () => ({ matches: true })")
        context.on("request", lambda request: requests.append(request.url))
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.goto(server.url)
        yield Visit(page, shown)
    assert faults == []
    assert [url for url in requests if not url.startswith((server.url, "blob:"))] == []


class Visit:
    def __init__(self, page, shown):
        self.page, self.shown = page, shown

    @property
    def match(self):
        return self.shown.match

    def wait(self):
        """Until the page asks for a choice, or the game is over."""
        self.page.wait_for_selector('#chooser[aria-busy="false"]:visible, #again:visible')
        return self

    def text(self, name):
        return self.page.locator(f"#{name}").inner_text()

    def reads(self, name, words):
        expect(self.page.locator(f"#{name}")).to_contain_text(words)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def press(self, name):
        self.button(name).click()
        return self.wait()

    def key(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.wait()
        return self

    def painted(self):
        return self.page.evaluate(_PAINTED)

    def ghosts(self):
        return [thing for thing in self.painted() if thing.get("isGhost")]

    def tags(self):
        return {thing.get("id"): thing["tag"] for thing in self.painted() if thing.get("tag")}

    def find(self, block):
        """A person turns the table until the block shows."""
        for _ in range(12):
            if point := self.page.evaluate(_FIND, block):
                return point
            self.page.keyboard.press("q")
            self.page.keyboard.press("q")
        raise AssertionError(f"block {block} cannot be seen from any side")

    def click(self, block):
        self.page.mouse.click(*self.find(block))
        return self.wait()

    def drag(self, right, down):
        (x, y), mouse = self.find(None), self.page.mouse
        mouse.move(x, y)
        mouse.down()
        mouse.move(x + right, y + down, steps=2)
        mouse.up()
        return self

    def download(self, button, folder):
        """The file that a button saves. Playwright hears nothing of it from a stock Firefox."""
        if FIREFOX:
            before = set(folder.iterdir())
            self.button(button).click()
            for _ in range(600):
                self.page.wait_for_timeout(100)
                if new := [f for f in set(folder.glob("*.json")) - before if f.stat().st_size]:
                    return new[0]
            raise AssertionError("nothing was saved")
        with self.page.expect_download() as download:
            self.button(button).click()
        download.value.save_as(file := folder / download.value.suggested_filename)
        return file

    def is_warned(self):
        return "risky" in self.page.locator("#confirm").get_attribute("class")

    def follow_advice(self):
        return self.press("Advice").key("Enter")
