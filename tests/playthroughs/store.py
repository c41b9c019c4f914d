"""Stores the playthroughs that pin each game's rules, masks and rewards.

    python tests/playthroughs/store.py [GAME...]

Run it only after changing a game on purpose, and say why in the commit.
"""

import json
import sys
from pathlib import Path

import numpy as np

import teeter

SMALL_SET = [{"size": [0.06, 0.03, 0.012]}, {"size": [0.03] * 3, "shape": "cylinder", "count": 1}]
FULL = {"physics": "full"}
# Each game's options, and the share of its actions that are random. The rest are careful's.
GAMES = {
    "jenga": [
        ({"max_turns": 12}, 0),
        ({}, 1),
        ({"levels": 6}, 0),
        ({"levels": 4, "players": 1, "top_rule": "official"}, 0),
        ({"levels": 6, "players": 3, "max_taps": 2, "early_touch": True}, 0.15),
        ({"levels": 5, "players": 8, "winner": "survivors", "reward": "score"}, 0.1),
        ({"levels": 4, **FULL}, 0.1),
        ({"levels": 5, "observation": "poses", "friction": (0.3, 0.6)}, 0.1),
    ],
    "agnej": [
        ({}, 0),
        ({}, 0.1),
        ({"blocks": 12, "buy_in": 3, "reward": "score"}, 0.1),
        ({"blocks": 10, "players": 3, "direction": "counter_clockwise", "gravity": 1.62}, 0),
        ({"blocks": 18, "players": 8, "buy_in": 2, "remainder": "bank"}, 0.05),
        ({"blocks": 8, **FULL}, 0),
    ],
    "domino_tower": [
        ({"max_turns": 27}, 0),
        ({}, 0.2),
        ({"storeys": 4, "sticks": 6, "twist": True, "players": 3, "max_turns": 14}, 0.05),
        ({"storeys": 3, "sticks": 5, "must_rise": False, "max_turns": 12}, 0.05),
        ({"storeys": 5, "sticks": 8, "limit_arches": True, "players": 8, "max_turns": 12}, 0.1),
        ({"storeys": 3, "sticks": 4, "max_turns": 7, **FULL}, 0),
    ],
    "wreck_that_tower": [
        ({"max_turns": 40}, 0),
        ({"max_turns": 20, "reward": "score"}, 1),
        ({"players": 3, "max_turns": 36}, 0.2),
        ({"players": 4, "teams": True, "blocks": SMALL_SET}, 0.2),
        ({"max_turns": 10, **FULL}, 0.2),
    ],
}


def store_game(path, game, options, daring, seed):
    env, rng = teeter.make(game, **options), np.random.default_rng(seed)
    careful, random = (teeter.agents.load(name, env, seed) for name in ("careful", "random"))
    env.reset(seed=seed)
    seen, steps = [], []
    for player in env.agent_iter():
        observation, reward, terminated, truncated, info = env.last()
        step = {"player": player, "reward": reward, "ends": [terminated, truncated], "info": info}
        if not (terminated or truncated):
            step["careful"] = int(careful.act(observation))
            step["action"] = random.act(observation) if rng.random() < daring else step["careful"]
            step["words"] = env.describe(step["action"])
        seen.append({**observation, "state": env.state()})
        steps.append(step)
        env.step(step.get("action"))
    about = {"id": env.metadata["name"], "options": options, "seed": seed, "steps": steps}
    # Each column is stored whole, since it changes little from step to step.
    arrays = {key: np.asfortranarray([each[key] for each in seen]) for key in seen[0]}
    np.savez_compressed(path, about=np.frombuffer(json.dumps(about).encode(), np.uint8), **arrays)


if __name__ == "__main__":
    for game in sys.argv[1:] or GAMES:
        for number, (options, daring) in enumerate(GAMES[game]):
            path = Path(__file__).with_name(f"{game}-{number}.npz")
            store_game(path, game, options, daring, seed=number)
