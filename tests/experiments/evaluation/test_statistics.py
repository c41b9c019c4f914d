import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats
from scipy.special import expit

from teeter.envs.core.progress import Result
from teeter.experiments.evaluation.statistics import (
    across_runs,
    mean_rating,
    over_deals,
    performance,
    rate,
    share,
    summarise,
    wilson,
)


def interval(shares, games=1000, rivals_vary=False):
    return across_runs(np.array(shares, float), games, rivals_vary)


def test_the_interval_is_wilsons():
    assert share(80, 100)["interval"] == pytest.approx([0.7112, 0.8666], abs=1e-4)


@settings(max_examples=30)
@given(st.integers(0, 40), st.integers(1, 40))
def test_a_draw_lies_between_a_loss_and_a_win(wins, others):
    games = wins + others
    lost, drawn, won = (np.array(wilson(wins + last, games)) for last in (0, 0.5, 1))
    assert (lost < drawn).all()
    assert (drawn < won).all()
    assert lost == pytest.approx(stats.binomtest(wins, games).proportion_ci(method="wilson"))


def test_runs_that_draw_their_games_get_an_interval_around_a_half():
    low, high = interval([[0.5]] * 3, games=1)
    assert low == pytest.approx(1 - high)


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


def test_ratings_recover_the_strengths_that_made_the_games():
    truth = np.array([-200, 0, 50, 150])
    expected = 1 / (1 + 10 ** ((truth - truth[:, None]) / 400))
    won = np.triu(np.random.default_rng(0).binomial(500, expected), 1)
    found = rate((won + np.triu(500 - won, 1).T).astype(float))
    for entry, strength in zip(found, truth, strict=True):
        low, high = entry["interval"]
        assert low - 5 < strength < high + 5
        assert low < entry["rating"] < high < low + 40


def test_a_clean_sweep_has_a_finite_rating_and_an_interval_with_width():
    winner, loser = rate(np.array([[0, 10.0], [0, 0]]))
    assert winner["rating"] == pytest.approx(-loser["rating"]) == pytest.approx(200 * np.log10(21))
    assert 0 < winner["interval"][0] < winner["rating"] < winner["interval"][1]


def test_against_a_fixed_opponent_the_interval_is_students_over_the_runs():
    runs = [0.45, 0.5, 0.62]
    expected = stats.ttest_1samp(runs, 0).confidence_interval()
    assert interval(np.c_[runs]) == pytest.approx(tuple(expected))


def test_between_groups_the_interval_is_welchs():
    ours, theirs = np.array([0.1, 0.14, 0.2]), np.array([0.0, 0.05, 0.06, 0.2])
    expected = stats.ttest_ind(0.5 + ours, theirs, equal_var=False).confidence_interval()
    found = interval(0.5 + ours[:, None] - theirs, rivals_vary=True)
    assert found == pytest.approx(tuple(expected))


def test_runs_that_all_win_every_game_are_not_certain_to():
    assert interval([[1], [1], [1]], games=10) == pytest.approx((0.8865, 1), abs=1e-4)


def test_one_run_on_either_side_gives_no_interval():
    assert interval([[0.7]]) is None
    assert interval([[0.7], [0.6]], rivals_vary=True) is None


@settings(max_examples=30)
@given(arrays(float, st.tuples(*[st.integers(2, 4)] * 2), elements=st.integers(0, 10)))
def test_an_interval_holds_its_mean_and_is_the_same_from_the_other_side(wins):
    low, high = interval(wins / 10, 10, True)
    assert 0 <= low <= (wins / 10).mean() <= high <= 1
    assert (1 - high, 1 - low) == pytest.approx(interval(1 - wins.T / 10, 10, True))


@pytest.mark.parametrize("rivals", [1, 3])
def test_groups_that_are_equal_but_for_their_seeds_are_seldom_told_apart(rivals):
    """An interval over the games alone would tell them apart in about half of these."""
    rng, told_apart, trials = np.random.default_rng(0), 0, 200
    for _ in range(trials):
        gaps = rng.normal(0, 0.5, (3, 1)) - rng.normal(0, 0.5 * (rivals > 1), rivals)
        low, high = interval(rng.binomial(100, expit(gaps)) / 100, 100, rivals > 1)
        told_apart += not low <= 0.5 <= high
    assert 0 < told_apart / trials < 0.08


@pytest.mark.parametrize(
    ("deals", "each", "lean", "mean"), [(10, 2, 0, 0.5), (20, 14, 0.3, 0.5), (20, 2, 0.1, 0.85)]
)
def test_an_interval_over_deals_covers_the_truth_whatever_a_deal_favours(deals, each, lean, mean):
    rng, covered = np.random.default_rng(0), 0
    for _ in range(200):
        chances = np.repeat(mean + rng.choice([-lean, lean], deals), each)
        points = (rng.random(deals * each) < chances).astype(float)
        low, high = over_deals(points, np.repeat(range(deals), each))
        covered += low <= mean <= high
    assert 184 <= covered < 200


def test_deals_that_favour_a_seat_narrow_the_interval_and_those_that_favour_an_agent_widen_it():
    deals, independent = np.repeat(range(50), 2), np.ptp(wilson(50, 100))
    assert np.ptp(over_deals([1, 0] * 50, deals)) < independent / 2
    assert np.ptp(over_deals([1, 1, 0, 0] * 25, deals)) > independent * 1.3


def test_a_performance_is_the_elo_that_expects_the_share():
    found = performance(10 / 11, [0.5, 100 / 101], 1000, [50])
    assert [found["elo"], *found["interval"]] == pytest.approx([450, 50, 850])
    assert performance((10 / 11 + 1 / 2) / 2, [0, 1], 1000, [-400, 0])["elo"] == pytest.approx(
        0, abs=1e-6
    )


def test_a_clean_sweep_has_a_finite_rating_above_any_other_and_an_open_end():
    deals = np.repeat(range(10), 4)
    swept, nearly = (
        performance(np.mean(points), over_deals(points, deals), 40, [0])
        for points in ([1] * 40, [1] * 39 + [0])
    )
    assert nearly["elo"] < swept["elo"] < 1000
    assert nearly["interval"][0] < swept["interval"][0] < swept["elo"]
    assert swept["interval"][1] is None is mean_rating([swept, nearly])["interval"][1]


def test_the_mean_of_four_ratings_is_twice_as_sure():
    ratings = [{"elo": elo, "interval": [elo - 40, elo + 60]} for elo in (0, 100, 100, 200)]
    assert mean_rating(ratings) == {"elo": 100, "interval": [80, 130]}
