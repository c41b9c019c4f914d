import subprocess
import sys

import numpy as np
import pytest
from training_runs import run

from teeter.agents.loading import resolve_agents
from teeter.agents.networks.architecture import Architecture
from teeter.agents.networks.building import arrays_of, build
from teeter.agents.networks.inference import Predictions
from teeter.agents.policy import Policy
from teeter.configs.loading import resolve
from teeter.envs.core.game import Game
from teeter.experiments.training.episodes import collect
from teeter.experiments.training.league import Pairing
from teeter.experiments.training.ppo import Rollouts


def rollouts(name, options, games, seat=0, opponent=None, **keys):
    """Of a policy that is uniform, and whose values are 0."""
    config = resolve(
        name, [], {"gamma": 1, "gae_lambda": 1, "games_at_once": 8, "options": options, **keys}
    )
    game, architecture = config.game_at(), Architecture("rows", 8)
    weights = {key: 0 * array for key, array in arrays_of(build(architecture, game.layout)).items()}
    rival = opponent and resolve_agents([opponent], game)[0]
    pairings = [Pairing(seed, seat, rival) for seed in range(games)]
    return game, collect(Rollouts, config, game, Policy(architecture, weights), pairings)[0]


def returns(rollout):
    return (rollout.samples["advantage"] + rollout.samples["value"]).round(6)


def test_the_final_reward_reaches_a_player_who_did_not_move_last():
    played = [r for r in rollouts("jenga", {"levels": 3}, 8)[1] if r.result.turns]
    assert played
    for rollout in played:
        first = 1 if rollout.result.winners == (0,) else -1
        assert (returns(rollout)[0], returns(rollout)[-1]) == (first, -first)
        assert np.count_nonzero(np.diff(returns(rollout))) == 1
        assert rollout.samples["action_mask"][
            np.arange(len(rollout.samples["action"])), rollout.samples["action"]
        ].all()


def test_against_an_opponent_only_the_learners_seat_is_kept():
    game, played = rollouts("jenga", {"levels": 3, "players": 3}, 4, seat=1, opponent="careful")
    turns = [
        game.layout.read(o).header["turn"] for r in played for o in r.samples.get("observation", ())
    ]
    assert set(np.round(turns) % 3) == {1}
    for rollout in played:
        assert set(returns(rollout)) == {2 * rollout.points - 1}


@pytest.mark.parametrize("players", [2, 3, 5])
def test_among_equals_the_learners_points_average_a_half(players):
    """Or else its rating would drift without any learning. All but one win these games."""
    options = {"levels": 2, "players": players, "winner": "survivors"}
    _, played = rollouts("jenga", options, 6, seat=1, opponent="random")
    for rollout in played:
        lost = rollout.result.losers == (1,)
        assert rollout.points == pytest.approx(0 if lost else players / (players - 1) / 2)
    assert any(rollout.points for rollout in played)


def test_the_learner_plays_its_partners_seat_too():
    options = {"players": 4, "teams": True, "max_turns": 8}
    game, [rollout] = rollouts("wreck_that_tower", options, 1, seat=3, opponent="careful")
    turns = [
        game.layout.read(observation).header["turn"]
        for observation in rollout.samples["observation"]
    ]
    assert set(np.round(turns) % 4) == {1, 3}


@pytest.mark.parametrize("seat", [0, 1])
def test_the_lead_is_paid_whoever_changes_it(seat):
    options = {"reward": "outcome", "max_turns": 12 + seat, "deck": {"place_1": 1}}
    played = [
        rollouts("wreck_that_tower", options, 3, seat, "careful", lead_weight=weight)[1]
        for weight in (0, 0.25)
    ]
    for plain, paid in zip(*played, strict=True):
        scores = paid.result.scores
        gained = scores[seat] - scores[1 - seat] + seat  # The second seat starts a block behind.
        assert returns(paid)[0] - returns(plain)[0] == pytest.approx(0.25 * gained)
    assert any(len(set(rollout.result.scores)) > 1 for rollout in played[0])


def test_a_rewind_adds_decisions_from_the_last_turns_and_leaves_the_game_as_it_was():
    game, plain = rollouts("jenga", {"levels": 3}, 6, opponent="careful")
    _, rewound = rollouts("jenga", {"levels": 3}, 6, opponent="careful", rewinds=2, rewind_turns=1)
    for once, more in zip(plain, rewound, strict=True):
        assert more.result == once.result
        extra = more.samples["observation"][len(once.samples["action"]) :]
        assert all(
            round(float(game.layout.read(o).header["turn"])) >= once.result.turns for o in extra
        )
    assert sum(len(r.samples["action"]) for r in rewound) > sum(
        len(r.samples["action"]) for r in plain
    )


@pytest.mark.parametrize("chains", [False, True])
def test_a_rewind_goes_back_from_the_games_end_or_else_from_the_last_rewinds(chains, monkeypatch):
    spans = []

    def note(collector, episode):
        spans.append((episode.transitions[0].turn, episode.transitions[-1].turn))
        return []

    monkeypatch.setattr(Rollouts, "samples", note)
    keys = {"rewinds": 30, "rewind_turns": 2, "chain_rewinds": chains}
    rollouts("agnej", {"blocks": 12}, 1, **keys)
    starts, ends = np.transpose(spans)
    assert len(set(ends)) > 1
    assert set((ends[:-1] if chains else ends[0]) - starts[1:]) == {0, 1}


def test_a_tour_brings_a_beginner_to_the_second_phase_and_leaves_its_own_game_as_it_was():
    def removals(games):
        phases = [game.layout.read(each.samples["observation"]).header["phase"] for each in games]
        return int(np.concatenate(phases)[:, 2].sum())

    game, plain = rollouts("agnej", {"blocks": 16}, 4)
    _, toured = rollouts("agnej", {"blocks": 16}, 4, tour_share=1, tour_starts=4)
    for once, more in zip(plain, toured, strict=True):
        assert more.result == once.result
        assert np.array_equal(
            more.samples["action"][: len(once.samples["action"])], once.samples["action"]
        )
    assert removals(plain) == 0
    assert removals(toured) >= 8


def test_games_share_calls_in_groups_that_tasks_do_not_change(batches, tmp_path):
    keys, seen = {"steps": 1, "games_per_update": 7, "games_at_once": 3, "pool_share": 0}, []
    for games_per_task in (1, 4, 100):
        folder = tmp_path / str(games_per_task)
        run(folder, "agnej", {"blocks": 4}, games_per_task=games_per_task, **keys)
        seen.append((batches.copy(), (folder / "policy.safetensors").read_bytes()))
        batches.clear()
    assert seen[0] == seen[1] == seen[2]
    assert max(seen[0][0]) == 3


def test_a_worker_plays_64_games_of_the_default_network_without_torch_in_500_mb():
    program = """
import sys, psutil
from teeter.agents.loading import resolve_agent
from teeter.configs.loading import resolve
from teeter.experiments.training.episodes import collect
from teeter.experiments.training.ppo import Rollouts
from teeter.experiments.training.league import Pairing
config = resolve("jenga", [], {"games_at_once": 64, "options": {"max_turns": 1}})
policy = resolve_agent("trained", config.game_at()).factory
pairings = [Pairing(n, 0, None) for n in range(64)]
held, _ = collect(Rollouts, config, config.game_at(), policy, pairings)
memory = psutil.Process().memory_info().rss
print(len(held), "torch" in sys.modules, memory < 500e6)
"""
    assert subprocess.check_output([sys.executable, "-c", program]).split() == [
        b"64",
        b"False",
        b"True",
    ]


@pytest.fixture
def values_count_turns(monkeypatch):
    """In Wreck That Tower, a position's value is then the count of turns before it."""
    layout = Game("wreck_that_tower").layout

    def predictions(self, observations):
        turns = [round(float(layout.read(o["observation"]).header["turn"])) for o in observations]
        masks = [observation["action_mask"] for observation in observations]
        log_probs = [np.where(mask, -np.log(mask.sum()), -np.inf) for mask in masks]
        return list(zip(log_probs, turns, strict=True))

    monkeypatch.setattr(Predictions, "__call__", predictions)


@pytest.mark.usefixtures("values_count_turns")
@pytest.mark.parametrize(("players", "opponent"), [(2, None), (3, None), (2, "careful")])
def test_at_truncation_each_seat_is_valued_by_its_next_turn(players, opponent):
    options = {"reward": "outcome", "max_turns": 5, "players": players, "deck": {"place_1": 1}}
    _, played = rollouts("wreck_that_tower", options, 2, 0, opponent, gae_lambda=0, gamma=0.5)
    for rollout in played:
        turns = rollout.samples["value"]
        assert (rollout.result.outcome, rollout.result.turns, turns.max()) == ("max_turns", 5, 4)
        ends_turn = np.diff(turns, append=-1) != 0
        assert returns(rollout)[ends_turn] == pytest.approx(0.5 * (turns[ends_turn] + players))


@pytest.mark.usefixtures("values_count_turns")
@pytest.mark.parametrize("options", [{}, {"players": 4, "teams": True}], ids=str)
def test_under_negamax_a_turn_is_worth_minus_the_next_sides_value_with_its_spots_in_view(
    options, monkeypatch
):
    """A position is worth its turn's number, and a half more at the spots."""
    counting = Rollouts.decide

    def decide(collector, match, *given):
        chosen = yield from counting(collector, match, *given)
        return chosen._replace(value=chosen.value + (match.progress.decision == "spot") / 2)

    monkeypatch.setattr(Rollouts, "decide", decide)
    options = options | {"reward": "outcome", "max_turns": 5, "deck": {"place_1": 1}}
    _, played = rollouts("wreck_that_tower", options, 2, negamax=True, gae_lambda=0, gamma=0.5)
    for rollout in played:
        values, found = rollout.samples["value"], returns(rollout)
        at_spots = (values % 1 > 0) & (values < 4)
        assert values[at_spots].tolist() == [0.5, 1.5, 2.5, 3.5]
        assert found[at_spots] == pytest.approx(-0.5 * (values[at_spots] + 1))
        assert found[values % 1 == 0] == pytest.approx(0.5 * (values[values % 1 == 0] + 0.5))


def test_under_negamax_each_side_gets_its_own_result():
    game, played = rollouts("jenga", {"levels": 3}, 8, negamax=True)
    for rollout in played:
        seats = game.layout.read(rollout.samples["observation"]).header["turn"].round() % 2
        assert returns(rollout).tolist() == [rollout.result.payoff([int(s)]) for s in seats]


@pytest.mark.parametrize("options", [{"players": 3}, {"reward": "score"}], ids=str)
def test_negamax_changes_nothing_unless_two_sides_play_to_win(options):
    plain, asked = (
        rollouts("jenga", {"levels": 3} | options, 4, negamax=on, gae_lambda=0.5)[1]
        for on in (False, True)
    )
    assert [r.samples["advantage"].tolist() for r in plain] == [
        r.samples["advantage"].tolist() for r in asked
    ]
