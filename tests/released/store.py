"""Stores the files that the installed Teeter writes, so that later ones can be held to them.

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
from pathlib import Path

import numpy as np

import teeter

HELPERS = Path(__file__).resolve().parents[1] / "helpers"
SMALL = {
    "jenga": {"levels": 4},
    "agnej": {"blocks": 10, "players": 3},
    "domino_tower": {"storeys": 3, "sticks": 4},
    "wreck_that_tower": {"players": 3},
}
# The files of each case are named after it: a game's id, and its options.
CASES = {
    **{f"{game}-v1": (f"{game}-v1", options) for game, options in SMALL.items()},
    "agnej-continuous": ("agnej-v1", {"blocks": 10, "placing": "continuous"}),
}
# Networks other than `rows`, with the options of Jenga that they need.
NETWORKS = {
    "attention": {},
    "pixels": {"observation": "pixels", "picture_size": 16},
    "own_networks:Flat": {"observation": "poses"},
    "own_networks:ByRow": {},
}
TINY = {"games_per_update": 4, "baseline_games": 0, "steps": 1}
# Every key of the format but `device` and `architecture`, with a value that is not its default.
CONFIG = """\
format_version = 2
game = "jenga-v1"
seed = 3
steps = 60

[options]
levels = 4
max_taps = "none"

[collection]
games_per_update = 5
games_at_once = 3
games_per_task = 3
rewinds = 1
rewind_turns = 2
tour_share = 0.2
tour_starts = 2
lead_weight = 0.1

[league]
pool_share = 0.4
pool_size = 2
opponents = ["random"]
opponent_share = 0.3

[checkpoints]
updates_per_checkpoint = 1
baselines = ["careful"]
baseline_games = 2

[warm_start]
start_from = "jenga-v1.safetensors"
imitation_games = 2
imitation_epochs = 2
teacher = "random"

[network]
width = 8
threads = 2

[ppo]
learning_rate = 0.002
half_life = 300
epochs = 2
batch_size = 32
gamma = 0.9
gae_lambda = 0.7
negamax = true
clip_range = 0.3
entropy_bonus = 0.02
barrier = 0.001
entropy_half_life = 200
value_weight = 0.4

[[curriculum]]
until = 20
levels = 3

[[variants]]
share = 0.3
players = 3
"""
COMMANDS = [
    "eval jenga careful random --option levels=3 --games 5 --seed 2 --workers 1",
    "eval agnej careful random --option blocks=6 --option players=3 --games 4 --workers 1",
    "eval jenga careful random jenga-v1.safetensors --option levels=3 --games 3 --workers 1",
    "eval jenga careful random --option levels=3 --option players=1 --games 2 --workers 1",
    "eval wreck_that_tower style:trapper trained --option max_turns=6 --games 1 --workers 1",
    "eval jenga search:2 run --option levels=3 --games 2 --workers 1",
    "gauntlet jenga run --option levels=3 --games 2 --workers 1",
    "compare a=run b=jenga-v1.safetensors --games 2 --workers 1",
    "puzzles wreck_that_tower careful",
    "replay jenga-v1.json --verify",
    "plot run --out scratch/curves.png --curve game/turns",
    "record jenga careful --option levels=2 --option max_turns=1 --size 64x64 --out scratch/a.gif",
    "train jenga --option levels=2 --against random --steps 1 --workers 1 --out scratch/run",
    "validate jenga --part zwick --workers 1",
    "bench jenga --option levels=2 --rounds 1 --seconds 0 --no-training",
]
COMMAND_NAMES = "train eval gauntlet compare puzzles plot play record replay bench validate"


class Shaky:
    """Plays as `careful` does, and adjusts each placement a little."""

    def __init__(self, env, seed):
        self.careful = teeter.agents.load("careful", env, seed)

    def act(self, observation):
        return {"choice": self.careful.act(observation), "adjust": np.full(3, 0.1, np.float32)}


def command(line):
    return subprocess.check_output([sys.executable, "-m", "teeter", *line.split()], text=True)


def play(game, options, decisions):
    """A game of `careful` at a later decision, and what its players saw on the way."""
    env, seen = teeter.make(game, **options), []
    env.reset(seed=1)
    careful = teeter.agents.load("careful", env, 1)
    for _ in range(decisions):
        seen.append(env.last()[0])
        env.step(careful.act(seen[-1]))
    return env, seen


def store_weights(name, game, options, network=None):
    """The weights, some observations, and the actions that they choose there."""
    short = {**options, "max_turns": 6}
    keys = TINY if ":" in str(network) else {**TINY, "width": 8}
    run = teeter.train(game, f"scratch/{name}", options=short, network=network, **keys)
    shutil.copy(run.path / "policy.safetensors", f"{name}.safetensors")
    env, seen = play(game, options, decisions=12)
    np.savez_compressed(f"games/{name}-0", **{key: [each[key] for each in seen] for key in seen[0]})
    agent = teeter.agents.load(f"{name}.safetensors", env, network=network)
    choices = [agent.act(observation) for observation in seen]
    return {"game": game, "options": options, "network": network, "choices": choices}


def store_position(name, game, options):
    env, _ = play(game, options, decisions=26 if "wreck" in game else 10)
    Path(f"positions/{name}.json").write_text(json.dumps(env.position()))
    observation, *_, info = env.last()
    return {
        "game": game,
        "options": options,
        "mover": env.agent_selection,
        "info": info,
        "legal": observation["action_mask"].nonzero()[0].tolist(),
        "poses": [block.position + block.quaternion for block in env.blocks()],
    }


def store_replay(name, game, options):
    agent = Shaky if "placing" in options else "careful"
    short = {**options, "max_turns": 23 if "wreck" in game else 4}
    made = teeter.record(game, [agent], f"scratch/{name}.gif", options=short, size="64x64")
    shutil.copy(made.replay, f"{name}.json")


def store_runs():
    """Runs that were stopped, and the weights that the first reaches when it is resumed."""
    Path("config.toml").write_text(CONFIG)
    command("train jenga --config config.toml --out run --workers 1")
    shutil.copytree("run", "scratch/resumed")
    command("train jenga --out scratch/resumed --resume --steps 180 --workers 1")
    shutil.copy("scratch/resumed/policy.safetensors", "resumed.safetensors")
    own = {"network": "own_networks:Flat", **TINY}
    teeter.train("jenga", "run-flat", options={"levels": 4}, **own)
    rivals = ["search:1", "style:trapper", "wreck_that_tower-v1.safetensors"]
    league = {"opponents": rivals, "opponent_share": 0.9, "baselines": rivals[:1], **TINY}
    teeter.train("wreck_that_tower", "run-rivals", options={"max_turns": 4}, width=8, **league)
    for lock in Path().glob("*/.lock"):
        lock.unlink()


def flags(name):
    return sorted({*re.findall(r"--[a-z][a-z-]*", command(f"{name} --help"))})


def main(folder):
    for part in ("games", "positions", "scratch"):
        (folder / part).mkdir(parents=True)
    os.chdir(folder)
    sys.path.append(str(HELPERS))
    os.environ["PYTHONPATH"] = os.pathsep.join(sys.path)
    weights = {name: store_weights(name, *case) for name, case in CASES.items()}
    for network, options in NETWORKS.items():
        name = f"jenga-{network.rpartition(':')[2].lower()}"
        weights[name] = store_weights(name, "jenga-v1", {"levels": 4, **options}, network)
    positions = {name: store_position(name, *case) for name, case in CASES.items()}
    for name, case in CASES.items():
        store_replay(name, *case)
    store_runs()
    interface = {
        "flags": {name: flags(name) for name in COMMAND_NAMES.split()},
        "results": {line: json.loads(command(f"{line} --json")) for line in COMMANDS},
        "weights": weights,
        "positions": positions,
    }
    Path("interface.json").write_text(json.dumps(interface))
    shutil.rmtree("scratch")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
