"""How many characters a prompt has, over the decisions of `careful` against itself."""

import numpy as np

import teeter

GAMES = 5

print("| Game | Level | Rules and key | Median | Longest |")
for level in ("poses", "features"):
    pooled = []
    for game in teeter.GAMES:
        env, lengths = teeter.make(game, observation=level), []
        for seed in range(GAMES):
            careful = teeter.agents.load("careful", env, seed)
            env.reset(seed=seed)
            while "outcome" not in env.last()[4]:
                lengths.append(len(env.text(rules=False)))
                env.step(careful.act(env.last()[0]))
        rules = len(env.text()) - len(env.text(rules=False))
        print(f"| {game} | {level} | {rules} | {np.median(lengths):.0f} | {max(lengths)} |")
        pooled += lengths
    print(f"| all | {level} | | {np.median(pooled):.0f} | {max(pooled)} |")
