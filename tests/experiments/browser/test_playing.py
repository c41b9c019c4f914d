"""What the page is offered and told, in every game, without a browser."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest
from playing import variants
from visiting import set_up, table

import teeter
from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.envs.render.guide import Guide
from teeter.experiments.browser import plans
from teeter.experiments.browser.reviewing import Review
from teeter.experiments.recording import replays

# Each of Agnej's foundations has thousands of spots, so a crowd would take too long.
# The physics has no say in what is offered.
EACH_VARIANT = [
    (game, number)
    for game in teeter.GAMES
    for number, options in enumerate(variants(game))
    if options.get("players", 2) <= 4 and "physics" not in options
]
IN_THE_RULES = {
    "fall": "falls or leans",
    "no_move": "have no (move|block to take)",
    "cleared": "field is cleared",
    "drop": "too heavy",
    "off_field": "foundation off the field",
    "foul": "foul: .* on the roof, .* more than two other sticks",
    "wedged": "wedges",
    "all_placed": "placed all their blocks",
    "max_turns": r"limit of \d+ turn",
    "forfeit": "illegal move",
}


def tell(page, name, actions=()):
    """The answer to a command, as the page would read it."""
    news = page.questions["news"]({})
    body = {"deal": news["deal"], "step": len(news["log"]), "actions": list(actions)}
    return json.loads(json.dumps(page.commands[name](json.dumps(body).encode()), allow_nan=False))


def some_move(page, offer, rng):
    """Choose at random at each fork, and then among the moves."""
    wishes = []
    while len(wishes) < len(offer["forks"]):
        wishes.append(
            int(rng.choice([o["action"] for o in offer["forks"][len(wishes)]["options"]]))
        )
        offer = tell(page, "offer", wishes)
    moves = offer["acts"] if offer["acts"] and rng.random() < 0.3 else []
    moves = moves or ([set_up(offer)] if offer["spots"] else offer["acts"])
    return moves[rng.integers(len(moves))]["actions"]


@pytest.mark.parametrize(("game", "variant"), EACH_VARIANT)
def test_whatever_is_legal_is_offered_and_whatever_is_offered_is_played(game, variant):
    options, rng = {**variants(game)[variant], "max_turns": 9}, np.random.default_rng(variant)
    page = table(game, people=range(Game(game, options).players), **options)
    while not page.match.is_over:
        offer, made = tell(page, "offer"), len(page.recorder.steps)
        forks = [option["action"] for fork in offer["forks"][:1] for option in fork["options"]]
        firsts = {move["actions"][0] for move in offer["acts"] + offer["spots"]}
        assert firsts.union(forks) == set(page.match.legal_actions())
        assert offer["sentence"].endswith((".", "?"))
        actions = some_move(page, offer, rng)
        tell(page, "move", actions)
        steps, log = page.recorder.steps[made:], page.questions["news"]({})["log"][made:]
        assert page.fault == ""
        assert steps[-1].action == actions[-1] or steps[-1].motions
        assert {step.action for step in steps} <= set(actions)
        assert not any(step.motions for step in steps[:-1])
        assert log[-1]["caption"] == log[-1]["lines"] != []
    assert replays.first_difference(page.recorder.replay()) is None


@pytest.mark.parametrize("game", teeter.GAMES)
def test_advice_is_the_agents_own_move_and_changes_nothing(game):
    options = {**variants(game)[0], "max_turns": 4}
    page = table(game, people=range(Game(game, options).players), agent="trained", **options)
    env = teeter.make(game, **options)
    env.reset(seed=0)
    agent = teeter.agents.load("trained", env)
    while not page.match.is_over:
        offer = tell(page, "advice")
        advised = offer["advice"]["actions"]
        assert 0 < offer["advice"]["chance"] <= 1
        for action in advised:
            assert action == agent.act(env.last()[0])
            env.step(action)
        reaching = [m for m in offer["acts"] + offer["spots"] if advised[-1] in m["actions"]]
        move = min(reaching, key=lambda m: len(set(advised) - set(m["actions"])))
        # An agent may pick a block or a stance and then nudge. The page's nudge leaves that out.
        assert set(advised) <= set(move["actions"]) or (
            move["is_nudge"] and move["actions"] == [a for a in advised if a in move["actions"]]
        )
        tell(page, "move", move["actions"])
        assert page.match.table.structure.pose.tobytes() == env.match.table.structure.pose.tobytes()


@pytest.mark.parametrize("game", teeter.GAMES)
def test_the_rules_name_every_outcome_that_the_options_allow(game):
    for options in [*variants(game), {"illegal": "forfeit"}]:
        chosen = Game(game, options)
        rules = " ".join(chosen.spec.presenter.guide.rulebook(chosen.options))
        for outcome in chosen.outcomes:
            is_allowed = outcome != "forfeit" or chosen.options.illegal == "forfeit"
            assert bool(re.search(IN_THE_RULES[outcome], rules)) == is_allowed, outcome


@pytest.mark.parametrize("remainder", ["culprit", "bank"])
def test_agnejs_scores_add_up_from_the_words_of_the_log(remainder):
    said = set()
    for seed in range(6):
        options = {"players": 3, "blocks": 12, "buy_in": 1, "remainder": remainder}
        page = table("agnej", people=[], agent="random", seed=seed, **options)
        while page.work():
            pass
        news = page.questions["news"]({})
        scores = [-int(re.search(r"paid (\d+)", news["opening"]["words"])[1])] * 3
        for entry in news["log"]:
            words = " ".join(entry["lines"])
            said.update(re.findall("Bought|the remainder", words))
            scores[entry["seat"]] -= words.count("for a point") + 2 * words.count("for two points")
            scores[entry["seat"]] += sum(map(int, re.findall(r": (\d+) point", words)))
            for seat, points in re.findall(r"Player (\d) got (\d+)", words):
                scores[int(seat)] += int(points)
        gains = [news["opening"]["gains"], *(entry["gains"] for entry in news["log"])]
        assert scores == np.sum(gains, axis=0).tolist() == page.match.progress.scores
    assert said == {"Bought", "the remainder"}


def test_an_agents_adjusted_placements_are_played_saved_and_studied():
    class Shifting:
        def __init__(self, env, seed):
            self.careful = teeter.agents.load("careful", env)

        def act(self, observation):
            return {"choice": self.careful.act(observation), "adjust": [0.5, 0, 0]}

    options = {"placing": "continuous", "friction": (0.3, 0.5), "levels": 5}
    page = table("jenga", people=[1], agent=Shifting, **options)
    while page.work():
        pass
    assert tell(page, "advice")["advice"]["actions"][0] in page.match.legal_actions()
    assert page.recorder.steps[-1].adjust == (0.5, 0, 0)
    review = Review(page.recorder.replay(), "")
    while review.work():
        pass
    assert review.questions["news"]({})["values"]["curves"]


def test_jenga_names_a_side_block_by_the_side_that_it_is_on():
    page = table("jenga", levels=3)
    for act in tell(page, "offer")["acts"]:
        x, y, _ = page.match.table.structure.block(act["blocks"][0]).position
        sides = {"+x": x > 0.01, "-x": x < -0.01, "+y": y > 0.01, "-y": y < -0.01}
        name = next((f"{side} side" for side, is_on in sides.items() if is_on), "middle")
        assert f"the {name} block" in act["words"]
        axis, sign = "xy".index(act["label"][-1]), float(act["label"][-2] + "1")
        assert act["arrow"][1][axis] == pytest.approx(sign, abs=0.01)


def test_a_game_with_no_guide_offers_its_moves_by_their_words():
    game = Game("jenga", {"levels": 3})
    game.spec = replace(game.spec, presenter=replace(game.spec.presenter, guide=Guide()))
    match = Match(game, 0)
    acts = plans.offer(plans.Plan.of(match), [])["acts"]
    assert [act["actions"] for act in acts] == [(action,) for action in match.legal_actions()]
    assert acts[0]["words"] == "Ease the right block of level 1 toward -x"
