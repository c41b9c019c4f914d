"""The page in headless Chromium, driven by clicks."""

import shutil
import socket
import threading
import time
from contextlib import contextmanager
from itertools import cycle

import numpy as np
import pytest
import viser
from playing import small
from playwright.sync_api import expect, sync_playwright
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

import teeter
from teeter.agents.entrants import Entrant
from teeter.envs.core import presenting
from teeter.envs.geometry.rotations import matrices
from teeter.experiments.browser.playing import PlayPage
from teeter.experiments.browser.reviewing import Review
from teeter.experiments.browser.server import HOST, Server
from teeter.experiments.browser.stage import SCALE
from teeter.experiments.cli.app import main
from teeter.experiments.evaluation.seating import line_up
from teeter.experiments.recording import replays

CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
needs_chromium = pytest.mark.skipif(CHROMIUM is None, reason="no Chromium is on the PATH")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
MARKUP = "<img src=x onerror=document.title='run'><b>bold"
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        args = [*QUIET, "--enable-unsafe-swiftshader"]
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=args)


class Visit:
    """A page, and the server and what it shows."""

    def __init__(self, page, server, shown):
        self.page, self.server, self.shown = page, server, shown

    def until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            self.page.wait_for_timeout(50)

    def observation(self):
        return self.shown.match.observe(self.shown.match.mover)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def click_at(self, point):
        """Click where the camera shows a point of the table."""
        [client] = self.server.viser.get_clients().values()
        camera, box = client.camera, self.page.locator("canvas").first.bounding_box()
        x, y, z = (SCALE * np.array(point) - camera.position) @ matrices(camera.wxyz[None])[0]
        pixels = box["height"] / 2 / np.tan(camera.fov / 2) / z
        self.page.mouse.click(
            box["x"] + box["width"] / 2 + x * pixels, box["y"] + box["height"] / 2 + y * pixels
        )

    def decide(self, action, clicks=1):
        """Point at an action as a person would, and confirm it. Says how it was pointed at."""
        shown, page, match = self.shown, self.page, self.shown.match
        words, steps = presenting.describe(match, action), len(shown.recorder.steps)
        preview, how = presenting.preview(match, action), "list"
        expect(self.button("Confirm")).to_be_visible()
        if preview.block is not None or preview.ghosts:
            how = "ghost" if preview.block is None else "block"
            self._point_at(
                preview.ghosts[0] if how == "ghost" else match.table.structure.block(preview.block)
            )
        self.until(
            lambda: page.get_by_text("Confirm to ").count() == (shown.chooser.chosen is not None)
        )
        if shown.chooser.chosen != action:
            if self.button(words).count():
                self.button(words).click()
            else:
                page.get_by_label("Move").and_(page.get_by_role("combobox")).click()
                page.get_by_role("option", name=words, exact=True).click()
        expect(page.get_by_text(f"Confirm to {words}.")).to_be_visible()
        self.button("Confirm").click(click_count=clicks)
        self.until(lambda: len(shown.recorder.steps) > steps)
        self.until(lambda: shown.chooser.offering or match.is_over)
        assert shown.recorder.steps[steps].action == action
        return how

    def _point_at(self, block):
        """Click on its middle or, if that is hidden, on its ends."""
        along = matrices(np.array([block.quaternion]))[0, :, 0] * block.size[0]
        shares = cycle([0, 0.48, -0.48])

        def is_chosen():
            self.click_at(block.position + next(shares) * along)
            self.page.wait_for_timeout(400)
            return self.shown.chooser.chosen is not None

        self.until(is_chosen)


@contextmanager
def visiting(browser, set_up, sharpness=0.25):
    faults, requests = [], []
    with (
        Server(0, "test") as server,
        browser.new_context(viewport={"width": 900, "height": 600}) as context,
    ):
        shown = set_up(server)
        shown.stage.speed = 50
        worker = threading.Thread(target=server.run)
        worker.start()
        try:
            page = context.new_page()
            page.on("pageerror", lambda error: faults.append(error))
            context.on("request", lambda request: requests.append(request.url))
            page.goto(f"{server.url}/?fixedDpr={sharpness}")
            visit = Visit(page, server, shown)
            visit.until(server.viser.get_clients)
            yield visit
        finally:
            server.stop()
            worker.join()
    assert (faults, server.fault) == ([], None)
    assert not [url for url in requests if not url.startswith((server.url, "blob:", "data:"))]


def playing(env, people=(0,), agent="careful", name=None):
    rival = Entrant(name or agent, line_up([agent], env.game)[0].factory)
    return lambda server: PlayPage(server, env.game, rival, people, 0)


@needs_chromium
@pytest.mark.parametrize("game", teeter.GAMES)
def test_a_person_plays_a_turn_by_clicking_and_the_agent_answers(game, browser):
    env = small(game)
    careful, ways = teeter.agents.load("careful", env), set()
    with visiting(browser, playing(env)) as visit:
        while visit.shown.match.progress.turn < 2 or "ghost" not in ways:
            ways.add(visit.decide(careful.act(visit.observation())))
        expect(
            visit.page.get_by_text(f"Turn {visit.shown.match.progress.turn + 1}", exact=True)
        ).to_be_visible()
        expect(visit.page.get_by_text("player_1 (careful)")).to_be_visible()


@needs_chromium
def test_two_people_play_to_the_end_through_double_clicks_and_a_reload(browser, tmp_path):
    env = teeter.make("jenga", levels=2)
    careful, decisions = teeter.agents.load("careful", env), 0
    with visiting(browser, playing(env, people=(0, 1))) as visit:
        page = visit.page
        while not visit.shown.match.progress.ending:
            visit.decide(careful.act(visit.observation()), clicks=2)
            decisions += 1
            assert len(visit.shown.recorder.steps) == decisions
            if decisions == 1:
                page.reload()
                visit.until(lambda: list(visit.server.viser.get_clients()) == [1])
        expect(page.get_by_text(presenting.view(visit.shown.match).result)).to_be_visible()
        with page.expect_download() as download:
            visit.button("Save replay").click()
        download.value.save_as(tmp_path / "game.json")
        visit.button("New game").click()
        expect(page.get_by_text("Turn 1", exact=True)).to_be_visible()
    stored = replays.read_replay(tmp_path / "game.json")
    assert (len(stored.steps), stored.agents) == (decisions, ["human", "human"])
    assert replays.first_difference(stored) is None


@needs_chromium
def test_advice_is_shown_a_choice_is_undone_and_a_name_stays_text(browser):
    env = small("agnej")
    with visiting(browser, playing(env, name=MARKUP)) as visit:
        page = visit.page
        expect(page.get_by_text(MARKUP[:30])).to_be_visible()
        visit.decide(teeter.agents.load("careful", env).act(visit.observation()))
        visit.button("Back").click()
        visit.until(lambda: not visit.shown.recorder.steps)
        assert visit.shown.match.progress.decision == "stance"
        page.get_by_role("checkbox").first.check()
        expect(page.get_by_role("option", name="[100%]", include_hidden=True)).to_have_count(1)
        assert page.title() != "run"


@needs_chromium
def test_a_replay_is_stepped_through(browser):
    env = teeter.make("jenga", levels=3)
    stored = replays.film(env.game, line_up(["random"], env.game), 0).model_copy(
        update={"agents": [MARKUP]}
    )
    with visiting(browser, lambda server: Review(server, stored)) as visit:
        page = visit.page
        visit.button("Next").click()
        expect(page.get_by_text(stored.steps[0].words)).to_be_visible()
        visit.button("Previous").click()
        expect(page.get_by_text(stored.steps[0].words)).to_be_hidden()
        page.get_by_role("checkbox").check()
        expect(page.get_by_text(stored.views[-1].result)).to_be_visible()
        expect(page.get_by_text(MARKUP[:30])).to_be_visible()


@needs_chromium
def test_an_agents_fault_is_shown_and_the_game_can_still_be_saved(browser):
    class Broken:
        def act(self, observation):
            raise KeyError("<b>lost")

    env = teeter.make("agnej", blocks=4)
    careful, rival = (
        teeter.agents.load("careful", env),
        Entrant("broken", lambda env, seed: Broken()),
    )
    with visiting(browser, lambda server: PlayPage(server, env.game, rival, [0], 0)) as visit:
        while visit.shown.match.progress.mover == 0:
            visit.shown.recorder.step(careful.act(visit.observation()))
        visit.server.soon(visit.shown._go_on)
        expect(visit.page.get_by_text("\"broken\" raised KeyError: '<b>lost'")).to_be_visible()
        visit.server.fault = None
        with visit.page.expect_download():
            visit.button("Save replay").click()
        visit.button("New game").click()
        visit.button("Give this game up?").click()
        expect(visit.page.get_by_text("That went wrong")).to_be_hidden()


def test_a_port_in_use_is_named(capfd):
    with socket.create_server((HOST, 0)) as taken:
        port = taken.getsockname()[1]
        assert main(["play", "jenga", "--port", str(port)]) == 2
    assert f"port {port} is in use" in capfd.readouterr().err


def test_only_the_pages_own_origin_may_open_a_websocket():
    def status(server, origin, host=HOST):
        port = server.viser.get_port()
        with socket.create_connection((HOST, port)) as direct:
            try:
                with connect(
                    f"ws://{host}:{port}",
                    sock=direct,
                    origin=origin.format(port=port),
                    subprotocols=[f"viser-v{viser.__version__}"],
                ) as websocket:
                    return websocket.response.status_code
            except InvalidStatus as refusal:
                return refusal.response.status_code

    with Server(0, "test") as server:
        assert status(server, server.url) == 101
        assert status(server, "http://localhost:{port}", "localhost") == 101
        for other in ("http://other.test", "null", f"http://{HOST}:1"):
            assert status(server, other) == 403
        assert status(server, "http://other.test:{port}", "other.test") == 403
