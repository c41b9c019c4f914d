import pytest

import teeter
from teeter.envs.core.progress import Result
from teeter.experiments.evaluation.tournament import share, summarise


def test_the_interval_is_wilsons():
    assert share(80, 100)["interval"] == pytest.approx([0.7112, 0.8666], abs=1e-4)


def test_results_follow_the_agents_round_the_seats():
    def won_by(seat):
        return Result("fall", (seat,), ((seat + 1) % 3,), (1, 2, 3), 6)

    truncated = Result("max_turns", (), (), (0, 0, 0), 10)
    summary = summarise(["a", "b", "c"], [won_by(0), won_by(1), won_by(2), truncated])
    counts = [
        [agent[k]["count"] for k in ("wins", "losses", "draws")] for agent in summary["agents"]
    ]
    assert counts == [[3, 0, 1], [0, 3, 1], [0, 0, 4]]
    assert [seat["wins"]["count"] for seat in summary["seats"]] == [1, 1, 1]
    assert [seat["games"] for seat in summary["agents"][0]["by_seat"]] == [2, 1, 1]
    assert summary["outcomes"] == {"fall": 3, "max_turns": 1}
    assert summary["turns"]["mean"] == 7


@pytest.mark.parametrize(
    ("agents", "players", "deals"),
    [(["careful", "random"], 2, 4), (["careful"], 2, 8), (["careful", "random"], 4, 4)],
)
def test_a_deal_is_shared_only_among_different_seatings(agents, players, deals):
    options = {"players": players, "blocks": 6, "max_turns": 1}
    games = teeter.evaluate("agnej", agents, 8, options=options).games
    assert len({(game.seed, game.seats) for game in games}) == 8
    assert len({game.seed for game in games}) == deals
