"""`teeter gauntlet`, its ladder, and the styles that it plays."""

import csv

import pytest
from playing import over, small

import teeter
from teeter.envs.core.game import Game
from teeter.experiments.evaluation import ladder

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


def test_an_agent_that_misfits_one_of_all_games_is_refused_before_any_is_played(command):
    assert "runs/jenga: no such weights" in command("gauntlet all runs/{game}", 2)
    heard = []
    for agent, message in (("style:middles", "for agnej"), ({"jenga": "random"}, "none for agnej")):
        with pytest.raises(ValueError, match=message):
            teeter.gauntlet("all", agent, progress=lambda *news: heard.append(news))
    assert not heard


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
