"""People play in headless Chromium, by clicks, drags and keys."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect
from visiting import CHROMIUM, FIREFOX, PHONE, is_mishap, launched, table, visiting

import teeter
from teeter.agents.loading import Entrant, resolve_agents
from teeter.envs.core.game import Game
from teeter.envs.games.domino_tower.pieces import walls
from teeter.envs.geometry.rotations import matrices
from teeter.experiments.browser.reviewing import Review
from teeter.experiments.recording import replays

pytestmark = pytest.mark.skipif(not (CHROMIUM or FIREFOX), reason="no Chromium is on the PATH")
MARKUP = "<img src=x onerror=document.title='run'><b>bold"
NOTE_THE_LOG_AT_THE_FIRST_CAPTION = """() => {
  const note = () => (window.logThen ??= document.getElementById("log").textContent);
  new MutationObserver(note).observe(document.getElementById("caption"), { childList: true });
}"""
RAYS_AT_EACH_CORNER = """async () => {
  const { main } = (await import("./stage.js")).stage;
  const points = main.solids.flatMap(({ corners, centre }) =>
    corners.map((corner) => corner.map((part, i) => 0.8 * part + 0.2 * centre[i])));
  const { eye } = main.camera;
  const shown = points.map((point) => main.solids.indexOf(main.at(main.camera.project(point))));
  return [eye, points.map((point) => point.map((part, i) => part - eye[i])), shown];
}"""
LABELS = """async () => {
  const { main } = (await import("./stage.js")).stage;
  const written = [];
  main.write = (text, at, colour, { size = 12 } = {}) => {
    main.pen.font = `${Math.round(size)}px "DejaVu Sans", Verdana, sans-serif`;
    written.push({ text, at, half: [main.pen.measureText(text).width / 2, size / 2] });
  };
  (await import("./stage.js")).stage.draw();
  await new Promise((done) => requestAnimationFrame(done));
  delete main.write;
  return written;
}"""
TWO_KINDS = [{"size": [0.06, 0.03, 0.012], "count": 2}, {"size": [0.03] * 3, "count": 1}]


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module")
def browser(downloads):
    with launched(downloads) as running:
        yield running


def place_of(visit):
    [ghost] = visit.ghosts()
    return np.array(ghost["pose"][:3])


def test_jenga_from_three_tries_to_a_fall(browser):
    with visiting(browser, table("jenga", levels=4, max_taps=1)) as visit:
        assert visit.wait().page.title() == "Jenga · Teeter"
        visit.reads("facts", "1 tap left")
        visit.click(4).press("Tap it")
        visit.reads("log", "Tapped the middle block of level 2")
        visit.click(10).reads("notice", "No block may be taken from the top level")
        for block, tries in ((4, "3 tries"), (7, "2 tries")):
            visit.reads("facts", f"{tries} left")
            visit.click(block).press("Ease it out")
            assert visit.tags() == {block: "in your hand"}
            visit.press("Push back").press("Push it back")
        visit.click(4).reads("notice", "already tried")
        visit.click(1).reads("chosen", "last try")
        visit.press("Toward +x").press("Pull it right out")
        visit.reads("chosen", "Lay it in the middle slot.")
        visit.key("ArrowUp").reads("chosen", "left slot.")
        visit.press("Zoom in").key("Enter").reads("log", "Turn 2: Player 1 (careful)")
        visit.press("Zoom out")
        visit.click(0).press("Toward -x").reads("warning", "neither a middle block nor both sides")
        visit.key("Enter")
        if not visit.match.is_over:
            visit.press("Pull out").reads("warning", "neither a middle block nor both sides")
            assert visit.is_warned()
            visit.key("Enter")
        visit.reads("asking", "Player 1 (careful) wins")
        visit.reads("asking", "Player 0 let a block fall.")
        visit.reads("log", "pieces fell")
        assert visit.tags()[10] == "fell"
        assert 2 not in visit.tags()


def test_three_play_agnej_through_both_phases_to_a_cleared_field(browser):
    with visiting(browser, table("agnej", people=[0, 1], players=3, blocks=8, seed=11)) as visit:
        assert place_of(visit.wait())[:2] == pytest.approx([0, 0])
        aim = place_of(visit.drag(-120, 0))
        assert np.hypot(*aim[:2]) > 0.05
        visit.key("Enter")
        assert visit.match.table.structure.position[0] == pytest.approx(aim, abs=0.005)
        visit.reads("headline", "Player 1 to move")
        visit.drag(120, 0).press("Place it")

        assert visit.tags() == {2: "must build on", None: "in your hand"}
        visit.click(0).reads("notice", "must go on block 2")
        visit.click(2).reads("confirm", "Place it")
        assert len(visit.key("t").ghosts()) == 2
        visit.reads("chosen", "Hold two blocks, stacked, flat.")
        assert len(visit.key("t", "t", "t").ghosts()) == 1
        visit.key("Enter").reads("facts", "1 block to place")
        visit.click(2).reads("notice", "No spot there would hold")  # It is covered.
        visit.click(0).key("r", "r", "Enter")
        structure = visit.match.table.structure
        assert visit.match.table.supports[4] == {0}
        assert abs(np.sin(structure.heading[4] - structure.heading[0])) > 0.99

        visit.press("Nudge first").click(1).press("Left").key("Enter")
        visit.reads("log", "Nudged block 1 left.")
        visit.key("Enter").click(1).key("Enter")
        visit.reads("log", "so the build-up is over.")
        visit.reads("sentence", "or click another")
        expect(visit.click(4).button("Nudge first")).to_be_hidden()  # It is under a load.
        visit.click(5).press("Nudge first").click(5).reads("notice", "that you are taking")
        visit.click(3).reads("chosen", "must then take block 5")
        assert visit.key("Enter").tags() == {5: "bound to"}
        visit.click(0).reads("notice", "You are bound to block 5.")
        visit.press("Carry it off")
        while not visit.match.is_over:
            structure = visit.match.table.structure
            top = int(structure.ids[structure.top.argmax()])
            visit.click(top)
            assert set(visit.tags()) == {top}
            visit.key("Enter")
        visit.reads("asking", "The field is cleared")
        assert visit.painted() == []


def test_the_domino_tower_on_a_phone_through_both_phases(browser):
    with visiting(browser, table("domino_tower", storeys=3, sticks=4), PHONE) as visit:
        page = visit.wait().page
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
        for name in ("Place it", "Advice", "New game", "Rules"):
            expect(visit.button(name)).to_be_in_viewport(ratio=1)
        visit.button("Rules").click()
        visit.reads("rules", "Each tunnel takes one stick")
        visit.press("Close").click(walls(0)[0]).reads("notice", "top two storeys")
        visit.click(walls(2)[0]).reads("sentence", "storey 3")
        visit.press("Step right").reads("chosen", "+3 mm along")
        visit.press("Step left").press("Place it")
        visit.reads("log", "Pushed stick 0 through storey 3.")
        assert not visit.match.is_over

        assert {"0", "1"} <= {label["text"] for label in page.evaluate(LABELS)}
        visit.press("Advice").reads("advice", "This is what careful would do.")
        [ghost] = visit.ghosts()
        assert (ghost["tag"], "opacity" in ghost) == ("advice", False)
        visit.press("Place it").reads("sentence", "The pile is empty")
        assert visit.match.table.structure.position[2] == pytest.approx(ghost["pose"][:3], abs=5e-3)
        visit.click(3).reads("notice", "placed last may not be taken")
        visit.press("Advice").reads("chosen", "cannot go back")
        visit.press("Take it out").reads("facts", "must end higher")
        while not visit.match.is_over:
            if visit.match.progress.decision == "take":
                visit.follow_advice()
            else:
                visit.key(*["ArrowRight"] * 6, *["ArrowUp"] * 6)
                page.locator("main").evaluate("(panel) => panel.scrollTo(0, 999)")
                warning = visit.text("warning")
                visit.key("Enter")
        assert " tip: " in warning
        visit.reads("asking", "Player 0 let a piece fall.")
        expect(page.locator("#headline")).to_be_in_viewport(ratio=1)
        assert {"fell", "leant"} & set(visit.tags().values())


def wreck_to_the_end(visit):
    """Takes what is set up, with Enter alone. Gives the decisions that were asked."""
    asked = set()
    while not visit.match.is_over:
        asked.add(visit.match.progress.decision)
        visit.key("Enter")
    visit.reads("asking", "placed the last block in hand")
    return asked


def test_three_draft_and_play_wreck_that_tower(browser):
    deck = {"place_1": 4, "swap": 2, "remove_1": 1}
    shown = table("wreck_that_tower", people=[0, 1], players=3, blocks=TWO_KINDS, deck=deck)
    with visiting(browser, shown) as visit:
        buttons = visit.wait().page.locator("#chooser button").all()
        places = [button.bounding_box() for button in buttons]
        visit.press("Advice").reads("advice", "would do")
        assert [button.bounding_box() for button in buttons] == places
        visit.press("30 x 30 x 30 box (2)").press("Take it")
        visit.reads("details", "Player 0 holds a 30 x 30 x 30 box.")
        visit.key("Enter").reads("sentence", "You hold a 30 x 30 x 30 box.")
        assert wreck_to_the_end(visit) >= {"draft", "swap"}


def test_another_strength_starts_a_new_game_unless_that_is_cancelled(browser):
    with visiting(browser, table("wreck_that_tower", deck={"place_1": 1})) as visit:
        menu = visit.wait().page.get_by_label("Opponent")
        expect(menu.locator("option")).to_have_text([re.compile(f"^{n}") for n in "EMH"])
        menu.select_option("search")
        visit.reads("players", "search")
        visit.wait().key("Enter").reads("log", "Turn 2: Player 1 (search)")
        menu.select_option("trained")
        visit.press("Cancel")
        expect(menu).to_have_value("search")
        assert visit.match.progress.turn == 2


def test_enter_plays_a_remove_card(browser):
    shown = table("wreck_that_tower", people=[0, 1], deck={"place_1": 1, "remove_1": 1})
    with visiting(browser, shown) as visit:
        while visit.wait().match.progress.decision != "remove":
            visit.key("Enter")
        visit.key("Enter").reads("log", "off the top.")


def test_teams_play_wreck_that_tower_and_are_told_who_got_what_fell(browser):
    deck = {"place_2": 2, "wrecking_ball": 1}
    options = {"players": 4, "teams": True, "blocks": TWO_KINDS, "deck": deck}
    shown = table("wreck_that_tower", people=[0, 2], seed=1, **options)
    with visiting(browser, shown) as visit:
        visit.wait().reads("players", "Player 3 (careful), Team B")
        visit.reads("facts", "2 blocks to place")
        flat = place_of(visit.click(0))
        expect(visit.page.locator("#notice")).to_be_hidden()
        assert place_of(visit.key("f"))[2] > flat[2] + 0.005
        visit.press("30 x 30 x 30 box (1)").key(*["ArrowRight"] * 6, "Enter", *["ArrowRight"] * 6)
        visit.reads("chosen", "90% along")
        visit.key("Enter").reads("log", "2 blocks fell. Team A got a 30 x 30 x 30 box and a 60")
        visit.reads("fell", "2 blocks fell.")
        assert "side" in wreck_to_the_end(visit)
        winners = visit.match.result().winners
        for seat in winners:
            visit.reads("headline", f"Player {seat}")
        visit.reads("headline", f"Team {'AB'[winners[0]]} wins")


def test_people_vote_to_end_agnejs_build_up(browser):
    with visiting(browser, table("agnej", people=[0, 1], blocks=12)) as visit:
        visit.wait().key(*["Enter"] * 6).press("Propose to stop building")
        visit.reads("chosen", "once in a game")
        visit.key("Enter").reads("sentence", "Player 0 wants to stop building")
        visit.press("Vote to end the build-up").key("Enter")
        visit.reads("caption", "Player 1: Voted to end the build-up. All voted for it, so")
        visit.reads("log", "Player 1 placed last, and takes first.")


def test_the_picture_shows_the_block_that_a_ray_would_meet_first(browser):
    """In a heap, where blocks lie every way."""
    game = Game("jenga", {"levels": 8})
    stored = replays.film(game, resolve_agents(["random"], game), 0)
    with visiting(browser, Review(stored, "")) as visit:
        visit.reads("steps", "of")
        visit.page.get_by_label("Position").press("End")
        visit.reads("turn", "Game over")
        for _ in range(3):
            visit.button("Turn the table left").dblclick()
            things = visit.painted()
            eye, rays, shown = visit.page.evaluate(RAYS_AT_EACH_CORNER)
            poses = np.array([thing["pose"] for thing in things])
            half, axes = np.array([t["size"] for t in things]) / 2, matrices(poses[:, 3:])
            start = np.einsum("bi,bij->bj", eye - poses[:, :3], axes)
            way = np.einsum("ri,bij->rbj", rays, axes)
            planes = np.sort([(-half - start) / way, (half - start) / way], axis=0)
            enter, leave = planes[0].max(axis=2), planes[1].min(axis=2)
            first = np.where(enter < leave, enter, np.inf).argmin(axis=1)
            assert len(set(shown)) > 12
            assert np.mean(first == shown) > 0.98


def test_the_keyboard_alone_plays_from_the_list(browser):
    with visiting(browser, table("jenga", people=[0, 1], levels=3)) as visit:
        visit.wait().page.get_by_text("All moves").press("Enter")
        moves = visit.page.get_by_role("option")
        expect(moves).to_have_count(len(visit.match.legal_actions()))
        visit.key("Tab", "Home", "ArrowDown", "Enter")
        visit.reads("log", "Eased the middle block of level 1 out.")
        for line in ("Pulled it right out.", "Laid it"):
            expect(visit.page.get_by_role("listbox")).to_be_focused()
            visit.key("Home", "Enter").reads("log", line)


@pytest.mark.parametrize("game", teeter.GAMES)
@pytest.mark.slow
def test_five_turns_of_enter_alone_are_seldom_lost_without_a_warning(browser, game):
    surprises = set()
    for seed in range(10):
        with visiting(browser, table(game, agent="trained", seed=seed)) as visit:
            turns, steps = set(), visit.wait().shown.recorder.steps
            while not visit.match.is_over and len(turns | {visit.match.progress.turn}) <= 5:
                turns.add(visit.match.progress.turn)
                after, made, is_warned = visit.match.clone(), len(steps), visit.is_warned()
                visit.key("Enter")
                assert len(steps) > made
                for step in steps[made:]:
                    before = after.clone()
                    after.apply_action(step.action)
                    if not (before.mover or is_warned) and is_mishap(before, step.action, after):
                        surprises.add(seed)
    print(f"\n{game}: {len(surprises)} of 10 games went wrong without a warning.")
    assert len(surprises) <= 1


def test_the_page_goes_on_after_one_request_of_each_kind_fails(browser):
    with visiting(browser, table("domino_tower", storeys=3)) as visit:
        visit.wait().page.route("**/move", lambda route: route.abort(), times=1)
        for name in ("frame", "offer"):
            visit.page.route(f"**/{name}*", lambda route: route.fulfill(status=500), times=1)
        visit.key("Enter").reads("log", "Turn 2: Player 1")
        visit.wait().reads("headline", "Your move")
        assert visit.match.progress.turn == 2


# The first move reaches the server. Its answer is lost, and so is all else while `isDown` holds.
DROP_AFTER_A_MOVE = """() => {
  const send = window.fetch;
  window.fetch = async (path, settings) => {
    const answer = window.isDown || (await send(path, settings));
    if (path === "move") window.isDown ??= true;
    if (window.isDown) throw new TypeError("Failed to fetch");
    return answer;
  };
}"""


def test_a_move_is_made_once_although_the_connection_drops_before_its_answer(browser):
    with visiting(browser, table("domino_tower", storeys=3)) as visit:
        page = visit.wait().page
        page.evaluate(DROP_AFTER_A_MOVE)
        page.keyboard.press("Enter")
        visit.reads("trouble", "does not answer")
        expect(page.locator("#headline")).to_be_hidden()
        page.wait_for_timeout(4000)
        page.evaluate("window.isDown = false")
        visit.reads("log", "Turn 2: Player 1")
        expect(page.locator("#trouble")).to_be_hidden()
        expect(page.locator("#notice")).to_be_hidden()
        visit.wait().reads("headline", "Your move")
        assert visit.match.progress.turn == 2


def test_no_label_covers_another_among_eight_players_on_a_phone(browser):
    with visiting(browser, table("agnej", players=8, blocks=20, buy_in=2), PHONE) as visit:
        page = visit.wait().key("Enter").page
        view, labels = page.locator("#view").bounding_box(), page.evaluate(LABELS)
        boxes = [(each["at"], each["half"]) for each in labels if not each["text"].isdigit()]
        assert len(boxes) >= 4
        for over in page.locator("#board li, #plan, #camera button:visible").all():
            x, y, width, height = map(over.bounding_box().get, ("x", "y", "width", "height"))
            half = width / 2, height / 2
            boxes.append((np.add((x - view["x"], y - view["y"]), half), half))
        at, half = np.array(boxes).transpose(1, 0, 2)
        meet = (np.abs(at[:, None] - at) < half[:, None] + half - 0.5).all(axis=2)
        assert meet.sum() == len(boxes)


@pytest.mark.skipif(bool(FIREFOX), reason="only Chromium's own protocol can place two fingers")
def test_two_fingers_zoom(browser):
    with visiting(browser, table("domino_tower", storeys=3), PHONE) as visit:
        fingers = visit.wait().page.context.new_cdp_session(visit.page)
        sizes = [np.ptp([visit.find(block) for block in (24, 28)], axis=0)[1]]
        for kind, spread in (("touchStart", 40), ("touchMove", 60), ("touchMove", 80)):
            points = [{"x": 195 + side * spread, "y": 200} for side in (-1, 1)]
            fingers.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        sizes.append(np.ptp([visit.find(block) for block in (24, 28)], axis=0)[1])
        assert sizes[1] / sizes[0] == pytest.approx(2, abs=0.3)


def test_nothing_is_lost_to_double_clicks_or_a_reload(browser, downloads):
    with visiting(browser, table("jenga", people=[0, 1], levels=4, seed=0)) as visit:
        page, saved = visit.wait().page, []
        for name in ("Ease it out", "Pull it right out", "Place it"):
            if name == "Ease it out":
                visit.click(4)
            elif name == "Pull it right out":
                visit.press("Pull out")
            visit.button(name).dblclick(delay=60)
            visit.wait().button("New game").dblclick()
            visit.press("Cancel")
            saved.append(visit.download("Save", downloads))
            assert len(visit.shown.recorder.steps) == len(set(saved))
            page.reload()
            visit.wait().reads("log", "Eased the middle block of level 2 out.")
        visit.click(1).key("Enter").button("New game").click()
        visit.button("Discard it").click()
        expect(page.locator("#history")).to_be_hidden()
        assert visit.match.seed != 0
    stored = replays.read_replay(saved[-1])
    assert (len(stored.steps), stored.agents) == (3, ["human", "human"])
    assert replays.first_difference(stored) is None


def test_an_agents_fault_is_shown_as_text_and_the_game_can_still_be_saved(browser, downloads):
    class Broken:
        def act(self, observation):
            raise KeyError("<b>lost")

    rival = Entrant(MARKUP, lambda env, seed: Broken())
    with visiting(browser, table("domino_tower", agent=rival, storeys=3)) as visit:
        visit.wait().reads("players", MARKUP[:30])
        visit.press("Advice").reads("notice", "raised KeyError: '<b>lost'")
        visit.key("Enter").reads("asking", "raised KeyError: '<b>lost'")
        visit.button("Play again").click()
        visit.download("Save it and start", downloads)
        visit.reads("headline", "Your move")
        assert visit.page.title() != "run"


def test_a_replay_is_stepped_through_and_played(browser):
    game = Game("jenga", {"levels": 3})
    stored = replays.film(game, resolve_agents(["random"], game), 0)
    last = len(stored.steps)
    with visiting(browser, Review(stored, MARKUP), motion="no-preference") as visit:
        page, step = visit.page, visit.page.get_by_label("Step")
        visit.reads("title", MARKUP)
        expect(page.locator("#curve polyline")).to_have_count(2)
        page.evaluate(NOTE_THE_LOG_AT_THE_FIRST_CAPTION)
        places = [visit.button(name).bounding_box() for name in ("Previous", "Next")]
        visit.button("Next").click()
        visit.reads("log", "Eased the -x side block of level 2 out.")
        visit.reads("caption", "Eased the -x side block of level 2")
        assert page.evaluate("window.logThen") == ""  # The log waits for the motion's end.
        for typed, reached in (("9999", last), ("-3", 0), ("", 0), ("1.2", 1)):
            step.press("Control+a")
            step.press("Backspace")
            step.press_sequentially(typed)
            step.press("Enter")
            expect(step).to_have_value(str(reached))
        page.locator("#speed").dblclick()
        visit.button("Play").click()
        visit.reads("asking", "let a block fall")
        expect(visit.button("Play")).to_be_visible()
        page.locator("#curve").click(position={"x": 3, "y": 30})
        expect(step).to_have_value("0")
        visit.button("Show the move that decided it").click()
        decisive = visit.shown.questions["news"]({})["values"]["decisive"]
        expect(step).to_have_value(str(decisive["to"]))
        visit.reads("why", decisive["why"])
        assert [visit.button(name).bounding_box() for name in ("Previous", "Next")] == places
        expect(page.locator("#notice")).to_be_hidden()
        page.wait_for_function(f"() => location.hash === '#step={decisive['to']}'")
        page.reload()
        expect(step).to_have_value(str(decisive["to"]))
