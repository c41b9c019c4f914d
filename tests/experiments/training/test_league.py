from collections import Counter

import pytest

from teeter.agents.loading import resolve_agent
from teeter.agents.networks.architecture import Architecture
from teeter.agents.policy import Policy
from teeter.configs.loading import resolve
from teeter.envs.core.game import Game
from teeter.experiments.training.league import League, Member

GAME, POLICY = Game("jenga", {"players": 3}), Policy(Architecture(), {})


def met(league, game=GAME, **settings):
    config = resolve("jenga", [], settings).league
    agents = {m.name: resolve_agent(m.name, game) for m in league.members if not m.policy}
    pairings = [league.pair(seed, config, agents.get, game) for seed in range(2000)]
    assert {pairing.seat for pairing in pairings} == set(range(game.players))
    return Counter(pairing.opponent and pairing.opponent.name for pairing in pairings)


def past(name, beaten, rating=0.0):
    return Member(name, POLICY, True, rating, beaten)


def test_games_are_shared_out_as_the_config_says():
    league = League((Member("random", None, False), past("old", 0.5)))
    found = met(league, opponent_share=0.2, pool_share=0.3)
    assert [found[name] for name in ("random", "old", None)] == pytest.approx(
        [400, 600, 1000], abs=60
    )


def test_a_past_self_that_wins_is_met_more_often():
    found = met(League((past("hard", 0.2), past("easy", 0.8))), pool_share=1)
    assert found["hard"] > 8 * found["easy"] > 0


def test_alone_there_is_no_opponent():
    assert set(met(League((past("old", 0.5),)), Game("jenga", {"players": 1}))) == {None}


def test_only_past_selves_move_the_rating_and_by_more_for_an_upset():
    league = League((Member("random", None, False), past("even", 0.5), past("strong", 0.5, 400)))
    assert [league.after(name, 1).rating for name in ("random", "even", "strong")] == pytest.approx(
        [0, 8, 16 / 1.1]
    )
    assert league.after("even", 0).pool[0].beaten < 0.5


def test_a_full_pool_loses_its_most_beaten_member_and_no_fixed_one():
    league = League(
        (Member("random", None, False, beaten=1), past("easy", 0.9), past("hard", 0.4)), 70
    )
    members = league.joined_by(POLICY, 5, pool_size=2).members
    assert [(m.name, m.rating) for m in members] == [("random", 0), ("hard", 0), ("<update 5>", 70)]
