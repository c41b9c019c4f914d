"""The move that the page sets up, and what it warns of, without a browser."""

import numpy as np
import pytest
from playing import variants
from visiting import is_mishap, set_up

import teeter
from teeter.agents.loading import resolve_agents
from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.envs.physics.mujoco_table import MujocoTable
from teeter.envs.spaces.decoder import PLACE
from teeter.experiments.browser.plans import Plan, decisions_of, offer
from teeter.experiments.evaluation.playing import Players

SMALL = {
    "jenga": {"levels": 5},
    "agnej": {"blocks": 10},
    "domino_tower": {"storeys": 3, "sticks": 6},
    "wreck_that_tower": {"blocks": [{"size": [0.06, 0.02, 0.02], "count": 5}]},
}
# A verb of each part of a game.
PARTS = {
    "jenga": {"finish", PLACE},
    "agnej": {PLACE, "carry"},
    "domino_tower": {PLACE, "lift"},
    "wreck_that_tower": {PLACE, "remove", "swing"},
}


def make(match, move):
    """Says whether it went wrong."""
    before, actions = match.clone(), move["actions"]
    for decision, action in zip(decisions_of(Plan.of(match), actions), actions, strict=True):
        if decision == match.progress.decision and match.is_legal(action):
            match.apply_action(action)
    return is_mishap(before, actions[-1], match)


def offers(game, seed, rival="careful"):
    """A match whenever the first seat is to move, with the offer. The caller makes the move."""
    match = Match(game, seed)
    rivals = Players(match, dict.fromkeys(range(1, game.players), *resolve_agents([rival], game)))
    while not match.is_over:
        if match.mover:
            match.apply_action(rivals.choose())
        else:
            yield match, offer(Plan.of(match), [])


@pytest.mark.parametrize("name", teeter.GAMES)
@pytest.mark.parametrize("size", ["small", pytest.param("usual", marks=pytest.mark.slow)])
def test_whole_games_of_what_is_set_up_are_seldom_lost_without_a_warning(name, size):
    game = Game(name, SMALL[name] if size == "small" else {})
    warned, verbs, surprises, foreseen = [], set(), set(), 0
    for seed in range(10):
        for match, offered in offers(game, seed):
            move = set_up(offered)
            warned.append("warning" in move)
            verbs.add(game.layout.moves[move["actions"][-1]].verb)
            if make(match, move):
                foreseen += warned[-1]
                surprises |= set() if warned[-1] else {seed}
    print(f"\n{name}: {len(warned)} moves, {sum(warned)} with a warning.", end=" ")
    print(f"{foreseen} of those went wrong, and others did in {len(surprises)} games.")
    assert len(surprises) <= 1
    assert np.mean(warned) < 0.25
    assert verbs >= PARTS[name]


@pytest.mark.parametrize("seed", range(4))
def test_the_second_stick_holds_after_the_trained_policys_trap(seed):
    for count, (match, offered) in enumerate(offers(Game("domino_tower"), seed, "trained"), 1):
        assert not make(match, set_up(offered))
        if count == 2:
            return
    pytest.fail("the game ended early")


@pytest.mark.parametrize("name", ["agnej", "domino_tower", "wreck_that_tower"])
def test_a_spot_has_the_hints_margin_and_falls_if_that_is_well_below_zero(name):
    game, fell = Game(name, {**SMALL[name], "hand_error": 0}), []
    for match, offered in offers(game, 1):
        if spots := [spot for spot in offered["spots"] if spot["margin"] is not None]:
            trial = match.clone()
            for action in spots[0]["actions"][:-1]:
                if trial.is_legal(action):
                    trial.apply_action(action)
            rows = game.layout.read(trial.observe(0)["observation"])["spot"]
            fields = ("footing", "weakest") if name == "domino_tower" else ("balance",)
            for spot in spots if trial.progress.decision == "spot" else ():
                hint = min(rows[f][game.layout.moves[spot["actions"][-1]].row] for f in fields)
                assert hint > 1e-3 or "warning" in spot
                assert spot["margin"] > hint - 1.1e-3
            if (least := min(spots, key=lambda spot: spot["margin"]))["margin"] < -1e-3:
                fell.append(make(match.clone(), least))
            elif name == "wreck_that_tower":  # Only a block that juts out can be tipped.
                jutting = [spot for spot in spots if spot["margin"] > 2e-3]
                offered["start"] = spots.index(min(jutting, key=lambda spot: spot["margin"]))
        make(match, set_up(offered))
    assert fell
    assert all(fell)


@pytest.mark.parametrize("name", teeter.GAMES)
def test_warnings_owe_nothing_to_the_simulator_or_to_what_is_hidden(name, monkeypatch):
    def foreseen(match):
        with monkeypatch.context() as patch:
            patch.delattr(MujocoTable, "settle")
            patch.delattr(MujocoTable, "stage")
            offered = offer(Plan.of(match), [])
        moves = offered["acts"] + offered["spots"]
        return [(move["actions"], move.get("warning"), move["margin"]) for move in moves]

    game = Game(name, {**variants(name)[0], "friction": (0.3, 0.6), "max_turns": 6})
    for match, offered in offers(game, 0):
        assert foreseen(match.imagine(1, observer=0)) == foreseen(match)
        make(match, set_up(offered))


def act_on(match, verb, row=0):
    action = match.game.layout.action(verb, row)
    return next(act for act in offer(Plan.of(match), [])["acts"] if act["actions"][-1] == action)


def test_jenga_still_warns_at_the_pull_of_a_block_that_its_level_needs():
    match = Match(Game("jenga", {"levels": 4}), 0)
    make(match, act_on(match, "ease_plus", 4))
    while match.progress.turn == 0:
        offered = offer(Plan.of(match), [])
        make(match, set_up(offered) if offered["spots"] else act_on(match, "finish"))
    assert not make(match, act_on(match, "ease_plus", 3))
    assert "neither a middle block nor both sides" in act_on(match, "finish")["warning"]
    assert set_up(offer(Plan.of(match), [])) == act_on(match, "push_back")
    assert make(match, act_on(match, "finish"))


def test_agnej_warns_of_a_load_that_is_too_heavy_and_sets_up_a_light_one():
    for match, offered in offers(Game("agnej", {"blocks": 10, "density": 10_000}), 0):
        if match.progress.decision == "take":
            break
        make(match, set_up(offered))
    assert "warning" not in set_up(offered)
    foundation = set_up(offer(Plan.of(match), [match.game.layout.action("take", 0)]))
    assert "too heavy" in foundation["warning"]
    assert make(match, foundation)
    assert match.result().outcome == "drop"
