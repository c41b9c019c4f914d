"""What a training run is told. No two sections share a key, so each key also stands by itself."""

import math
from collections.abc import Iterator
from itertools import accumulate, product
from typing import Annotated, Any

from pydantic import AfterValidator, Field, field_validator

from teeter.agents.loading import MAX_BUDGET, agent_name
from teeter.agents.networks.architecture import BUILT_IN, DEFAULT_WIDTH, MAX_WIDTH
from teeter.envs.core.game import Game
from teeter.envs.errors import about, canonical
from teeter.envs.settings import Settings

FORMAT_VERSION = 2
# The key of a curriculum's stage that says when it ends.
UNTIL = "until"
# The key of a variant that says how often it is played.
SHARE = "share"
# Its multiples, less their whole parts, lie evenly between 0 and 1 however few there are.
_GOLDEN = (5**0.5 - 1) / 2

AgentName = Annotated[str, AfterValidator(agent_name)]


class CollectionSettings(Settings):
    """The games that the learner plays, and what it is paid for them."""

    games_per_update: int = Field(32, ge=1, le=100_000)
    """Whole games that are collected for each update."""
    games_at_once: int | None = Field(None, ge=1, le=1024)
    """Games that share each call of a network. By default a quarter of an update's, up to 16."""
    games_per_task: int = Field(2, ge=1, le=10_000)
    """Games that a worker is handed, rounded up to whole groups. It does not change the result."""
    rewinds: int = Field(0, ge=0, le=1000)
    """How often each game's ending is played again, with new chance."""
    rewind_turns: int = Field(4, ge=1, le=1000)
    """A rewind goes back by up to this many turns."""
    chain_rewinds: bool = False
    """Whether each rewind goes back from the last one's end, and so leads to later positions."""
    tour_share: float = Field(0, ge=0, le=1)
    """The share of deals that `careful` plays through too, to give the learner later positions."""
    tour_starts: int = Field(8, ge=1, le=1000)
    """From how many turns of such a game the learner plays on."""
    lead_weight: float = Field(0, ge=0, le=100)
    """What the learner earns, besides the reward, for each point gained on its best rival."""

    @property
    def group_size(self) -> int:
        """Batches of another size are rounded otherwise, so this is fixed for the whole run."""
        return self.games_at_once or min(math.ceil(self.games_per_update / 4), 16)


class LeagueSettings(Settings):
    """Whom it plays."""

    pool_share: float = Field(0.25, ge=0, le=1)
    """The share of games against frozen past selves, as far as `opponents` leave room."""
    pool_size: int = Field(16, ge=1, le=200)
    """Past selves that are kept. The most beaten one makes way for a new one."""
    opponents: list[AgentName] = Field([], max_length=32)
    """Fixed agents to train against."""
    opponent_share: float = Field(0.5, ge=0, le=1)
    """The share of games against those, if there are any. The rest is against the present self."""


class Checkpoints(Settings):
    """When it is saved and measured."""

    updates_per_checkpoint: int = Field(10, ge=1)
    """How often the run is saved, the policy joins the pool, and the baselines are played."""
    baselines: list[AgentName] = Field(["random", "careful"], max_length=32)
    """Agents against which the policy is measured at each checkpoint. It learns nothing there."""
    baseline_games: int = Field(12, ge=0, le=100_000)
    """Games against each of them."""


class WarmStart(Settings):
    """What it knows before the first update."""

    start_from: AgentName | None = None
    """Weights to start from: `trained`, a run folder or a file."""
    imitation_games: int = Field(0, ge=0, le=20_000)
    """Games of the teacher's to imitate first, with the final options. They are not `steps`."""
    imitation_epochs: int = Field(8, ge=1, le=1000)
    """Passes over those games."""
    teacher: AgentName = "careful"
    """The agent to imitate."""


class NetworkSettings(Settings):
    """The network, and where it learns."""

    architecture: str = BUILT_IN[0]
    """`rows`, `attention`, `pixels` (the default with pictures), or your own as `module:Class`.
    Outside this section it is `network`."""
    width: int = Field(DEFAULT_WIDTH, ge=4, le=MAX_WIDTH)
    """Units in each layer of a built-in network."""
    device: str = "cpu"
    """The torch device on which updates are made, such as `cuda`. Games are played on the CPU."""
    threads: int = Field(1, ge=1, le=256)
    """The learner's threads. Another number gives other bits."""

    @field_validator("architecture")
    @classmethod
    def _spelt_as_in_the_code(cls, name: str) -> str:
        return canonical(name) if canonical(name) in BUILT_IN else name

    @field_validator("device", mode="before")
    @classmethod
    def _by_its_name(cls, device: object) -> object:
        return str(device) if type(device).__module__ == "torch" else device


class PpoSettings(Settings):
    """The updates."""

    learning_rate: float = Field(1e-3, gt=0, le=1)
    """Adam's step size."""
    half_life: int | None = Field(None, ge=1)
    """Decisions in which the step size halves. By default it stays."""
    epochs: int = Field(4, ge=1, le=1000)
    """Passes over each update's decisions."""
    batch_size: int = Field(256, ge=4, le=1_000_000)
    """Decisions in a gradient step, at most."""
    gamma: float = Field(0.99, ge=0, le=1)
    """The discount from one of a player's turns to the next. Inside a turn it is 1."""
    gae_lambda: float = Field(0.8, ge=0, le=1)
    """GAE's lambda, likewise."""
    negamax: bool = False
    """Where it plays both of two sides to win, a turn is judged by the other side's next value."""
    clip_range: float = Field(0.2, gt=0, le=1)
    """PPO's clipping."""
    entropy_bonus: float = Field(0.01, ge=0, le=10)
    """The weight of the policy's entropy in the loss."""
    barrier: float = Field(0, ge=0, le=10)
    """The weight of a log barrier, which brings back legal actions that the policy has given up."""
    entropy_half_life: int | None = Field(None, ge=1)
    """Decisions in which those two weights halve. By default they stay."""
    value_weight: float = Field(0.5, ge=0, le=100)
    """The weight of the value's error in the loss."""


class SearchSettings(Settings):
    """Learning from the search. It reads the keys of `[ppo]` too, and always uses negamax."""

    budget: int = Field(16, ge=1, le=MAX_BUDGET)
    """Calls of the simulator for each move that is searched."""
    searched_share: float = Field(0.2, ge=0, le=1)
    """The share of turns that are searched. PPO learns from the rest, which the network draws."""
    looks: int = Field(0, ge=0, le=1000)
    """In those other turns, how many targets and stances are weighed by the spots they show."""
    buffer_size: int = Field(20_000, ge=1, le=1_000_000)
    """The newest searched decisions that are kept to learn from, for each size of the game."""
    reuse: float = Field(16, gt=0, le=1000)
    """How often each searched decision is learned from, on average."""


class TrainingConfig(Settings):
    format_version: int = Field(FORMAT_VERSION, ge=1, le=FORMAT_VERSION)
    """The version of this format."""
    game: str
    """The game. In a file it is optional, and must be the one given."""
    seed: int = Field(0, ge=0, lt=2**32)
    """Seeds the weights, the games and the batches."""
    steps: int = Field(1_000_000, ge=1, le=10**12)
    """Training ends after the update that reaches this many decisions."""
    algorithm: Annotated[str, AfterValidator(canonical)] = "ppo"
    """How the network learns. It is `ppo`, or `search` for expert iteration."""
    options: dict[str, Any] = Field(default_factory=dict)
    """The game's options, as a table."""
    curriculum: list[dict[str, Any]] = Field([], max_length=100)
    """Stages, as tables of the options that differ, and `until`, the step at which each ends."""
    variants: list[dict[str, Any]] = Field([], max_length=32)
    """Other games to mix in, as tables of the options that differ, and their `share` of updates."""
    collection: CollectionSettings
    league: LeagueSettings
    checkpoints: Checkpoints
    warm_start: WarmStart
    network: NetworkSettings
    ppo: PpoSettings
    search: SearchSettings

    def game_at(self, steps: int | None = None, variant: int = 0) -> Game:
        """The game as the curriculum has it after this many decisions, or else in the end.

        Variants count from 1, and their options go over those of the stage.
        """
        stages = (stage for stage in self.curriculum if steps is not None and steps < stage[UNTIL])
        changes = next(stages, {}) | [{}, *self.variants][variant]
        options = {name: value for name, value in changes.items() if name not in (UNTIL, SHARE)}
        return Game(self.game, self.options | options)

    def variant_at(self, updates: int) -> int:
        """The variant that the next update plays, or 0 for the game itself."""
        ends = accumulate(variant[SHARE] for variant in self.variants)
        return next((n for n, end in enumerate(ends, 1) if updates * _GOLDEN % 1 >= 1 - end), 0)

    def other_games(self) -> Iterator[tuple[str, Game]]:
        """Every game besides the final one that the run can play, with words that name it."""
        starts = [0, *(stage[UNTIL] for stage in self.curriculum)]
        for stage, variant in product(range(len(starts)), range(len(self.variants) + 1)):
            names = [f"variant {variant}"] * bool(variant)
            names += [f"stage {stage + 1} of the curriculum"] * (stage < len(self.curriculum))
            if names:
                with about(name := " in ".join(names)):
                    game = self.game_at(starts[stage], variant)
                yield name, game

    def is_checkpoint(self, updates: int) -> bool:
        return updates % self.checkpoints.updates_per_checkpoint == 0


SECTIONS: dict[str, type[Settings]] = {
    name: field.annotation
    for name, field in TrainingConfig.model_fields.items()
    if isinstance(field.annotation, type) and issubclass(field.annotation, Settings)
}
# The section of each key. It is "" for those at the top.
SECTION_OF = {
    **{key: "" for key in TrainingConfig.model_fields if key not in SECTIONS},
    **{key: section for section, kind in SECTIONS.items() for key in kind.model_fields},
}
