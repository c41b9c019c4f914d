"""Stores what the installed Teeter does and writes, so that later ones can be held to it.

    python tests/released/store.py tests/released/COMMIT

Run it once for each release, on that release. It uses the public interface alone. The folders
that it has written stay for good.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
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
        ({}, 0),
        ({"max_turns": 20, "reward": "score"}, 1),
        ({"players": 3, "max_turns": 36}, 0.2),
        ({"players": 4, "teams": True, "blocks": SMALL_SET}, 0.2),
        ({"max_turns": 10, **FULL}, 0.2),
    ],
}
# Every key of the format, each with a value that is not its default.
CONFIG = """\
format_version = 1
game = "jenga"
seed = 3
steps = 60
games_per_update = 5
games_per_task = 3
updates_per_checkpoint = 1
pool_share = 0.4
pool_size = 2
opponents = ["random"]
opponent_share = 0.3
baselines = ["careful"]
baseline_games = 2
start_from = "jenga.safetensors"
imitation_games = 2
imitation_epochs = 2
teacher = "random"
rewinds = 1
rewind_turns = 2
lead_weight = 0.1
width = 8
learning_rate = 0.002
half_life = 300
epochs = 2
batch_size = 32
gamma = 0.9
gae_lambda = 0.7
clip_range = 0.3
entropy_bonus = 0.02
value_weight = 0.4
threads = 2

[options]
levels = 4
max_taps = "none"

[[curriculum]]
until = 20
levels = 3
"""
COMMANDS = [
    "eval jenga careful random --option levels=3 --games 5 --seed 2 --workers 1",
    "eval agnej careful random --option blocks=6 --option players=3 --games 4 --workers 1",
    "eval jenga careful random jenga.safetensors --option levels=3 --games 3 --workers 1",
    "eval jenga careful random --option levels=3 --option players=1 --games 2 --workers 1",
    "eval wreck_that_tower teeter.agents.trapper:Trapper trained --games 1 --workers 1",
    "eval jenga lookahead:2 run --option levels=3 --games 2 --workers 1",
    "replay jenga.json --verify",
    "plot run --out scratch/curves.png --curve game/turns",
    "record jenga careful --option levels=2 --option max_turns=1 --size 64x64 --out scratch/a.gif",
    "train jenga --option levels=2 --against random --steps 1 --workers 1 --out scratch/run",
    "validate jenga --part zwick --workers 1",
    "bench jenga --option levels=2 --option physics=fast --rounds 1 --seconds 0",
]


def command(line):
    return subprocess.check_output([sys.executable, "-m", "teeter", *line.split()], text=True)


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


def store_weights_and_replay(game):
    options = next(options for options, _ in GAMES[game] if "physics" in options)
    given = {**options, "physics": "fast", "max_turns": 3}
    flags = " ".join(f"--option {name}={value}" for name, value in given.items())
    Path("scratch/tiny.toml").write_text("width = 8\ngames_per_update = 4\nbaseline_games = 0")
    command(f"train {game} --config scratch/tiny.toml {flags} --steps 1 --out scratch/{game}")
    shutil.copy(f"scratch/{game}/policy.safetensors", f"{game}.safetensors")
    command(f"record {game} careful {flags} --size 64x64 --out scratch/{game}.gif")
    shutil.copy(f"scratch/{game}.json", f"{game}.json")


def choices(game):
    """What the stored weights play at each decision of the game's first stored game."""
    stored, env = np.load(f"games/{game}-0.npz"), teeter.make(game)
    agent = teeter.agents.load(f"{game}.safetensors", env)
    pairs = zip(stored["observation"], stored["action_mask"], strict=True)
    return [agent.act({"observation": vector, "action_mask": mask}) for vector, mask in pairs]


def store_run():
    """A run that was stopped, and the weights that it reaches when it is resumed."""
    Path("config.toml").write_text(CONFIG)
    command("train jenga --config config.toml --out run --workers 1")
    Path("run/.lock").unlink(missing_ok=True)
    shutil.copytree("run", "scratch/resumed")
    steps = 3 * tomllib.loads(CONFIG)["steps"]
    command(f"train jenga --out scratch/resumed --resume --steps {steps} --workers 1")
    shutil.copy("scratch/resumed/policy.safetensors", "resumed.safetensors")


def main(folder):
    for part in ("games", "scratch"):
        (folder / part).mkdir(parents=True)
    os.chdir(folder)
    for game, cases in GAMES.items():
        for number, (options, daring) in enumerate(cases):
            store_game(f"games/{game}-{number}.npz", game, options, daring, seed=number)
        store_weights_and_replay(game)
    store_run()
    names = ("train", "eval", "plot", "play", "record", "replay", "bench", "validate")
    interface = {
        "flags": {n: sorted({*re.findall(r"--[a-z]+", command(f"{n} --help"))}) for n in names},
        "results": {line: json.loads(command(f"{line} --json")) for line in COMMANDS},
        "choices": {game: choices(game) for game in GAMES},
    }
    Path("interface.json").write_text(json.dumps(interface))
    shutil.rmtree("scratch")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
