"""`teeter gauntlet`, its ladder, and the styles that it plays."""

import csv
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from playing import over, small, variants

import teeter
from teeter.agents.loading import resolve_agent
from teeter.envs.core.game import Game
from teeter.experiments.evaluation import ladder
from teeter.experiments.evaluation.records import AgentRecord

STYLES = [(game, style) for game in teeter.GAMES for style in Game(game).spec.styles]
TINY = "--option blocks=8 --workers 1"


@pytest.mark.parametrize("game", ["jenga", "agnej", "domino_tower", "wreck_that_tower"])
def test_a_game_has_four_styles(game):
    assert len(set(Game(game).spec.styles.values())) >= 4


@pytest.mark.parametrize(("game", "style"), STYLES)
@pytest.mark.parametrize(
    ("seat", "options"), [(1, {}), (0, {"players": 3, "observation": "poses"})]
)
def test_a_style_plays_legal_games_against_random(game, style, seat, options):
    """`random` has this seat, and the style has the others."""
    env = small(game, max_turns=30, **options)
    agents = [teeter.agents.load(name, env) for name in (f"style:{style}", "random")]
    env.reset(seed=seat)
    while not over(env):
        observation = env.last()[0]
        action = agents[env.agent_selection == f"player_{seat}"].act(observation)
        assert observation["action_mask"][action]
        env.step(action)


def test_the_gauntlet_has_the_results_of_eval_and_names_the_worst(command, tmp_path):
    found = command(f"gauntlet agnej careful --games 6 {TINY} --seed 4 --csv t.csv --json")
    names = ladder.rungs(Game("agnej"))
    assert [duel["against"] for duel in found["bouts"]] == names
    for duel in found["bouts"][2:4]:
        line = f"eval agnej careful {duel['against']} --games 6 {TINY} --seed 4 --json"
        mine = command(line)["agents"][0]
        assert duel["points"] == (mine["wins"]["count"] + mine["draws"]["count"] / 2) / 6
    assert found["worst"]["points"] == min(duel["points"] for duel in found["bouts"])
    assert (found["rating"], found["ladder"]) == (None, ladder.LADDER)
    assert found["unrated"].endswith("only with the default blocks")
    with (tmp_path / "t.csv").open(newline="") as file:
        assert [row["against"] for row in csv.DictReader(file)] == names


def test_one_draw_has_an_interval_around_a_half(command):
    found = command(f"gauntlet agnej careful --games 1 {TINY} --option max_turns=1 --json")
    low, high = found["bouts"][0]["interval"]
    assert (found["bouts"][0]["draws"], low) == (1, pytest.approx(1 - high))


def test_an_agent_has_the_extra_start_of_an_odd_number_against_every_other_rung():
    games = teeter.gauntlet("jenga", "sample:trained", 1, options={"levels": 2}).games
    assert [record.seats.index("sample:trained") for record in games] == [0, 1, 0, 1, 0, 1, 0]


class Resigning:
    """It forfeits at once, so that whole games with the default options cost next to nothing."""

    privileged = True

    def __init__(self, env, seed):
        pass

    def act(self, observation):
        return -1


def test_all_games_are_played_rated_marked_and_saved_in_one_file(command):
    agent, shares = f"{__name__}:Resigning", []
    line = f"gauntlet all {agent} --games 1 --option illegal=forfeit --workers 1"
    printed = command(f"{line} --csv all.csv --out all.json")
    assert printed.count(f"{agent} (privileged) is rated -") == len(teeter.GAMES) + 1
    assert printed.count(f" or less) on the ladder {ladder.LADDER}") == len(teeter.GAMES) + 1
    assert "Its worst result is 0.0% (0% to " in printed
    rows = list(csv.DictReader(Path("all.csv").read_text().splitlines()))
    assert {row["agent"] for row in rows} == {f"{agent} (privileged)"}
    assert [row["against"] for row in rows] == [
        rung for game in teeter.GAMES for rung in ladder.rungs(Game(game))
    ]
    assert command("replay all.json --verify --workers 1 --json")["games"] == len(rows)
    assert "wreck_that_tower" in command(f"replay all.json --game {len(rows) - 1} --json")["game"]

    results = teeter.gauntlet(
        "all",
        dict.fromkeys(teeter.GAMES, Resigning),
        1,
        options={"illegal": "forfeit"},
        progress=lambda done, _: shares.append(done),
    )
    results.save("again.json")
    assert Path("again.json").read_bytes() == Path("all.json").read_bytes()
    ratings = [result.summary()["rating"]["elo"] for result in results.values()]
    assert results.summary()["rating"]["elo"] == pytest.approx(np.mean(ratings))
    assert str(results).count("is rated") == len(teeter.GAMES) + 1
    assert (shares, shares[-1]) == (sorted(shares), 1)


def test_the_search_is_played_when_asked_for_and_leaves_the_rating_alone():
    options = {"illegal": "forfeit", "observation": "poses"}
    plain, more = (
        teeter.gauntlet("wreck_that_tower", Resigning, 1, search=n, options=options).summary()
        for n in (0, 2)
    )
    assert more["bouts"][:-1] == plain["bouts"]
    assert (more["bouts"][-1]["against"], more["bouts"][-1]["games"]) == ("search:16", 2)
    assert more["rating"] == plain["rating"] is not None


def test_an_agent_that_misfits_one_of_all_games_is_refused_before_any_is_played(command):
    assert "runs/jenga: no such weights" in command("gauntlet all runs/{game}", 2)
    heard = []
    for agent, message in (("style:middles", "for agnej"), ({"jenga": "random"}, "none for agnej")):
        with pytest.raises(ValueError, match=message):
            teeter.gauntlet("all", agent, progress=lambda *news: heard.append(news))
    assert not heard


# Each game's styles, its networks with their checksums, and its rungs' ratings.
V1 = {
    "jenga": (
        "middles sides low leaning",
        {"trained:v1": "515bfd72e9132444"},
        [-759, 0, 35, 0, 70, 147, 269],
    ),
    "agnej": (
        "early_vote on_end thin_margin trapper",
        {"trained:v2": "6f2829954f006672"},
        [-676, 0, 0, 156, 92, 139, 363],
    ),
    "domino_tower": (
        "nudger on_end high thin_margin trapper",
        {"trained:v1": "1fa5ab7457d5a7b9"},
        [-798, 0, -70, -56, 28, 28, -164, 14],
    ),
    "wreck_that_tower": (
        "on_end thin_margin tall_first trapper",
        {"trained:v1": "8d918d28cb79858a"},
        [-407, 0, -26, 17, 9, 179, 61],
    ),
}


@pytest.mark.parametrize("name", V1)
def test_the_ladder_is_the_one_that_its_name_stands_for(name):
    """Published ratings and stored results files rest on all of this."""
    game, (styles, networks, ratings) = Game(name), V1[name]
    scripts = [f"style:{style}" for style in styles.split()]
    assert ladder.LADDER == "v1"
    assert ladder.rungs(game, True) == ["random", "careful", *scripts, *networks, "search:16"]
    for rung, checksum in networks.items():
        assert AgentRecord.of(resolve_agent(rung, game)).checksum.startswith(checksum)
    assert list(ladder.LADDERS[str(game.id)].ratings.values()) == ratings


@pytest.mark.parametrize("game", teeter.GAMES)
def test_the_options_that_keep_the_rating_change_no_game_between_rungs(game):
    free = {"observation": "pixels", "picture_size": 8, "placing": "continuous"}
    free |= {"reward": "score", "illegal": "forfeit", "info": "numeric"}
    assert free.keys() == set(ladder._FREE_OPTIONS)
    if not Game(game).spec.decoder.adjusted:
        del free["placing"]
    pair = ladder.rungs(Game(game))[-2:]
    plain, other = (
        teeter.evaluate(game, pair, 2, options=variants(game)[0] | more).games
        for more in ({}, free)
    )
    assert [replace(g, actions=()) for g in plain] == [replace(g, actions=()) for g in other]


@pytest.mark.parametrize(
    ("agent", "message"),
    [
        ("style:nonsense", 'unknown style "nonsense" for agnej; choose from'),
        ("search:0", "search's budget is 1 to"),
        ("search:4:nowhere", "nowhere: no such weights file"),
    ],
)
def test_a_wrong_agent_is_named(command, agent, message):
    assert message in command(f"gauntlet agnej {agent} {TINY}", status=2)
