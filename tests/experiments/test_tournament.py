import pytest

import teeter
from teeter.experiments.matches import Result
from teeter.experiments.runner import Runner
from teeter.experiments.tournament import evaluate, share, summarise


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
    games = []

    class Recorder(Runner):
        def map(self, work, tasks):
            for task in tasks:
                games.extend((seed, *(e.name for e in seated)) for seed, seated in task.games)
                yield [Result("fall", (0,), (1,), (0,) * players, 1)] * len(task.games)

    evaluate(teeter.make("jenga", players=players), agents, 8, 0, Recorder(1))
    assert len(set(games)) == 8
    assert len({game[0] for game in games}) == deals
