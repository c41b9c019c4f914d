"""Gymnasium's vector environments, with the masks that come in the observations."""

import gymnasium
import numpy as np

if __name__ == "__main__":
    chance = np.random.default_rng(0)
    # The first is the default. In it, one call of an opponent's network serves all the games.
    for mode in ("vector_entry_point", "sync", "async"):
        envs = gymnasium.make_vec(
            "teeter:teeter/wreck_that_tower-v1",
            num_envs=2,
            vectorization_mode=mode,
            opponent="random",
            max_turns=6,
            illegal="raise",
        )
        observations, infos = envs.reset(seed=0)
        games = 0
        while games < 4:
            masks = observations["action_mask"]
            actions = (chance.random(masks.shape) * masks).argmax(axis=1)
            observations, rewards, terminated, truncated, infos = envs.step(actions)
            games += (terminated | truncated).sum()
        envs.close()
        print(f"{mode}: {games} games")
