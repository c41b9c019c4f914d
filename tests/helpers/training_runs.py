"""Helpers for tests that train."""

from playing import variants

import teeter

# A run that is over in a second or two, and still uses every part of the trainer.
TINY_TOML = """
width = 8
games_per_update = 4
games_at_once = 2
updates_per_checkpoint = 1
baseline_games = 0
pool_share = 0.5
pool_size = 2
opponents = ["random"]
opponent_share = 0.25
imitation_games = 2
imitation_epochs = 1
rewinds = 1
rewind_turns = 1
epochs = 2
half_life = 100
[options]
levels = 3
[[curriculum]]
until = 20
levels = 2
"""


def run(path, game, options=None, **keys):
    options = options or variants(game)[0]
    return teeter.train(game, path, options=options, **{"baseline_games": 0, **keys})


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
