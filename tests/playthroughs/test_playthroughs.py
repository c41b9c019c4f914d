"""Each game still has the rules, masks and rewards that `store.py` found."""

import json
from pathlib import Path

import numpy as np
import pytest

import teeter

# Observations are rounded to what an eye can see, so on another processor some numbers round the
# other way. No field changes by more than this when it does, but for a spot's `bridges`.
ONE_ROUNDING, SHARE_THAT_MAY_ROUND = 0.13, 0.01
# The domino tower's `careful` finds spots that cost the same but for rounding, and the processor's
# BLAS decides between them. This many choices of a game may differ.
TIES = {"teeter/domino_tower-v1": 4}


@pytest.mark.parametrize("path", sorted(Path(__file__).parent.glob("*.npz")), ids=lambda p: p.stem)
def test_a_game_is_played_as_it_was_stored(path):
    with np.load(path) as file:
        stored = dict(file)
    about = json.loads(stored["about"].tobytes())
    env = teeter.make(about["id"], **about["options"])
    careful, seen, other_choices = teeter.agents.load("careful", env, about["seed"]), [], 0
    env.reset(seed=about["seed"])
    for player, step in zip(env.agent_iter(), about["steps"], strict=True):
        observation, reward, *ends, info = env.last()
        assert (player, reward, ends) == (step["player"], step["reward"], step["ends"])
        assert info.items() >= step["info"].items()
        assert np.array_equal(observation["action_mask"], stored["action_mask"][len(seen)])
        if not any(ends):
            as_stored = {**observation, "observation": stored["observation"][len(seen)]}
            # Without hints in its observation, the script reads the game, and takes no other.
            given = observation if "observation" in about["options"] else as_stored
            other_choices += careful.act(given) != step["careful"]
            assert other_choices <= TIES.get(about["id"], 0)
            assert env.describe(step["action"]) == step["words"]
        seen.append({**observation, "state": env.state()})
        env.step(step.get("action"))
    for key in ("observation", "state"):
        error = np.abs([each[key] for each in seen] - stored[key])
        assert (error > 1e-3).mean() < SHARE_THAT_MAY_ROUND
        for rows in env.layout.rows:
            if "bridges" in (field.name for field in rows.fields):
                part = env.layout.split(error[:, : env.layout.size])[rows.name]
                part[..., rows.columns("bridges")] = 0
        assert error.max() < ONE_ROUNDING
