"""The docs' tables match the code, their examples run, and their links lead somewhere."""

import re
import sys
from pathlib import Path
from types import ModuleType

import pytest
from pettingzoo.test import api_test
from playing import over

import teeter
from teeter.envs import registry
from teeter.experiments import reference

ROOT = Path(__file__).parent.parent
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def examples(page):
    return re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def test_generated_tables_are_current():
    stale = [p.name for p, text in reference.pages(ROOT / "docs").items() if p.read_text() != text]
    assert not stale, "run make docs"


@pytest.mark.parametrize("page", [p for p in PAGES if examples(p)], ids=lambda page: page.name)
def test_examples_run(page):
    for example in examples(page):
        exec(example, {"__name__": "example"})


@each_page
def test_links_lead_to_files(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.filterwarnings("ignore:Observation (is not a NumPy|space for each agent probably)")
def test_the_example_game_plays_once_it_is_registered(monkeypatch):
    module = ModuleType("teeter.envs.pile.game")
    exec(examples(ROOT / "docs" / "adding_a_game.md")[0], vars(module))
    monkeypatch.setitem(sys.modules, module.__name__, module)
    monkeypatch.setitem(registry._GAMES, "pile", ("Pile", 0))
    env = teeter.make("pile", hand_error=0, render_mode="ansi")
    api_test(env, num_cycles=10)
    env.reset(seed=0)
    while not over(env):
        env.step(env.layout.action("place", 5))
    # Two blocks that each reach 30 mm further bear 45 mm out, beyond the lowest one's edge.
    assert (env.last()[4]["turn"], env.last()[4]["losers"]) == (1, ["player_1"])
    assert "fall: won by player_0" in env.render()
