"""The PettingZoo adapter, for every game."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Protocol
from weakref import WeakSet

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from teeter.envs.adapters.opening import DealSeeds, Opening
from teeter.envs.arrays import Pixels, Vector
from teeter.envs.core import presenting
from teeter.envs.core.copying import copied
from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.envs.core.positions import position
from teeter.envs.core.trials import Trials, try_actions
from teeter.envs.errors import InputError
from teeter.envs.geometry.block import Block
from teeter.envs.render.display import RENDER_FPS, RENDER_MODES, Display
from teeter.envs.render.views import Motion, View
from teeter.envs.spaces.actions import Action, action_space
from teeter.envs.spaces.layout import BOUND, Observation

# The numeric `outcome` of a game that goes on.
UNDER_WAY = -1


class Follower(Protocol):
    def show(self, real: "TeeterEnv") -> None: ...


class _Followers(WeakSet[Follower]):
    def __reduce__(self) -> tuple[Any, ...]:
        """A copy holds the copies of its members. A plain `WeakSet`'s holds the originals."""
        return _Followers, (list(self),)


class TeeterEnv(AECEnv):  # type: ignore[misc]
    """A game as an `AECEnv`. Make one with `teeter.make`."""

    # The environments of the agents that were loaded with this one.
    _followers: _Followers | None = None
    # It goes up with each new game, and stays as it is in a copy or an imagined world.
    deal = 0

    def __init__(self, game: Game, render_mode: str | None = None) -> None:
        super().__init__()
        self.game, self.options, self.layout = game, game.options, game.layout
        self.outcomes = game.outcomes
        self._display = Display(render_mode)
        self.render_mode = self._display.mode
        self.metadata: dict[str, Any] = {
            "name": str(game.id),
            "render_modes": list(RENDER_MODES),
            "render_fps": RENDER_FPS,
            "is_parallelizable": False,
        }
        self.possible_agents = [f"player_{seat}" for seat in range(game.players)]
        self._seeds = DealSeeds()
        self._match: Match | None = None

    def __deepcopy__(self, memo: dict[int, Any]) -> "TeeterEnv":
        return copied(self, memo)

    @cached_property
    def observation_spaces(self) -> dict[str, spaces.Dict]:
        def space() -> spaces.Dict:
            mask = spaces.Box(0, 1, (self.layout.action_count,), np.int8)
            parts = {"observation": _box(self.layout.size), "action_mask": mask}
            if self.layout.picture:
                parts["pixels"] = spaces.Box(0, 255, self.layout.picture, np.uint8)
            return spaces.Dict(dict(parts))

        return {player: space() for player in self.possible_agents}

    @cached_property
    def action_spaces(self) -> dict[str, spaces.Space[Any]]:
        kind = self.layout.action_count, self.game.is_continuous
        return {player: action_space(*kind) for player in self.possible_agents}

    @cached_property
    def state_space(self) -> spaces.Box:
        return _box(self.layout.state_size)

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    @property
    def match(self) -> Match:
        if self._match is None:
            raise RuntimeError("no game is in progress: call reset() first")
        return self._match

    @property
    def in_view(self) -> Match:
        """The match, for what tells no more than the mover knows."""
        return self.match

    def reset(self, seed: int | None = None, options: Mapping[str, object] | None = None) -> None:
        """Start a game. With no seed, the next is drawn from the last one that was given.

        `options` may have a "position" to start from. The game then goes on exactly as it would
        have or, if "redraw" is True, with chance that follows from the seed.
        """
        self.begin(Opening.of(self.game, options), seed)

    def begin(self, opening: Opening, seed: int | None) -> None:
        self.follow(opening.match(self._seeds.next(seed)))
        self._display.update(self._view, [], "")

    def step(self, action: Action | None) -> None:
        """Play the selected agent's action or, once the game is over, take None from each agent."""
        match = self.match
        if not self.agents:
            raise RuntimeError("the game is over: call reset()")
        if match.is_over:
            self._was_dead_step(action)
            return
        words, motions = self._last_move, list[Motion]()
        if self.render_mode and action is not None and match.is_legal(action):
            words = f"{self.agent_selection}: {self.describe(action)}"
        match.apply_action(action, motions if self._display.animated else None)
        self.follow(match, words)
        self._display.update(self._view, motions, words)

    def follow(self, match: Match, last_move: str = "") -> None:
        """Make PettingZoo's attributes say what this match does, whoever has been driving it."""
        self.deal += match is not self._match
        self._match, self._last_move = match, last_move
        self.agents = players = list(self.possible_agents)
        self.agent_selection, self._skip_agent_selection = players[match.mover], None
        self.rewards = dict(zip(players, match.rewards, strict=True))
        self._cumulative_rewards = dict(zip(players, match.rewards_since_acting, strict=True))
        self.truncations = dict.fromkeys(players, match.is_truncated)
        self.terminations = dict.fromkeys(players, match.is_terminated)
        self.__dict__.pop("infos", None)
        for follower in self._followers or ():
            follower.show(self)

    @cached_property
    def infos(self) -> dict[str, dict[str, Any]]:
        """Made when they are first read, since most agents never read those of their own seat."""
        match, players = self.in_view, self.possible_agents
        if self.options.info == "numeric":
            return {player: _numeric_info(match, n) for n, player in enumerate(players)}
        return {player: _info(match, players) for player in players}

    def lead(self, follower: Follower) -> None:
        """Show the follower this game after each step, for as long as anyone keeps it."""
        self._followers = self._followers or _Followers()
        self._followers.add(follower)
        if self._match:
            follower.show(self)

    def observe(self, agent: str) -> Observation:
        return self.in_view.observe(self.possible_agents.index(agent))

    def last(self, observe: bool = True) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        _ = self.in_view
        return super().last(observe)  # type: ignore[no-any-return]

    def agent_iter(self, max_iter: int = 2**63) -> Any:
        _ = self.match
        return super().agent_iter(max_iter)

    def state(self) -> Vector:
        """What `player_0` sees, and then what nobody does."""
        return self.match.global_state()

    def describe(self, action: Action) -> str:
        """The action in words."""
        return presenting.describe(self.in_view, action)

    def text(self, rules: bool = True) -> str:
        """What the mover observes, and its choices, in words. `rules` puts the rules first."""
        return presenting.text(self.in_view, self.in_view.mover, bool(rules))

    def parse(self, text: str) -> Action:
        """The legal action that a reply to `text()` names. If none, a `ValueError` says why."""
        return presenting.parse(self.in_view, text)

    def blocks(self) -> list[Block]:
        """The true blocks that are on the table now."""
        structure = self.match.table.structure
        return [structure.block(block) for block in structure.ids.tolist()]

    def position(self) -> dict[str, Any]:
        """The game at its present decision as JSON data, from which `reset` can start."""
        return position(self.match)

    def imagine(self, seed: int, observer: str | None = None) -> "TeeterEnv":
        """A copy whose future chance is drawn anew.

        Args:
            seed: Decides all that is drawn.
            observer: A player, such as "player_0". What is hidden from them is then drawn anew
                too, in keeping with what they see. With None, the blocks stay as they truly are.

        Raises:
            ValueError: There is no such player, or the seed is not a whole number from 0 up.
        """
        players = self.possible_agents
        if observer is not None and not (isinstance(observer, str) and observer in players):
            raise InputError(f"an observer is one of {', '.join(players)}, not {observer!r:.60}")
        twin = copy.deepcopy(self, {id(self._followers): None, id(self._display): Display(None)})
        twin.render_mode = None
        twin.match.redraw(seed, None if observer is None else players.index(observer))
        twin._seeds.next(seed)  # Or else it would know the deals to come, and the seed of this one.
        return twin

    def try_actions(self, actions: Iterable[Action], worlds: int = 1, seed: int = 0) -> Trials:
        """Make each action in each of some worlds that the mover cannot tell from the real one.

        All the actions meet the same worlds, and the game is left as it is.

        Args:
            actions: Legal ones.
            worlds: How many to imagine.
            seed: Decides the worlds.

        Returns:
            Arrays that begin (actions, worlds): `fallen`, `terminated`, `truncated`, `rewards`,
            and the next `mover` with its `observation`, `action_mask` and `pixels`.

        Raises:
            ValueError: An action is illegal, or the arrays would be over 1,024 MB.
        """
        return try_actions(self.in_view, actions, worlds, seed)

    def picture(
        self,
        size: str | tuple[int, int] = presenting.STILL_SIZE,
        camera: str | tuple[float, float] = "corner",
        captions: bool = False,
        background: str | tuple[int, int, int] | None = None,
        labels: bool = False,
    ) -> Pixels:
        """A still of the table, as uint8 of shape (height, width, 3). It needs no `render_mode`.

        Args:
            size: The width and height, from 8 to 4,096 pixels, as a pair or like "960x720".
            camera: "corner", "front", "side", "top", or an azimuth and an elevation in degrees.
            captions: Whether to write the turn, the scores and the result on it.
            background: A colour like "white", "#f0f0f0" or (240, 240, 240). None is the videos'.
                "transparent" gives a fourth channel, the opacity.
            labels: Whether to write on it the names of the blocks and directions that `text` uses.
        """
        return presenting.still(self.match, size, camera, captions, background, labels)

    def to_mjcf(self) -> str:
        """The blocks as they stand, as a model for `mujoco.MjModel.from_xml_string`."""
        return presenting.mjcf(self.match)

    def render(self) -> Any:
        return self._display.render(self._view(), self._last_move)

    def close(self) -> None:
        self._display.close()

    def _view(self) -> View:
        return presenting.view(self.match)


def _box(size: int) -> spaces.Box:
    return spaces.Box(-BOUND, BOUND, (size,), np.float32)


def _info(match: Match, players: Sequence[str]) -> dict[str, Any]:
    progress = match.progress
    info: dict[str, Any] = {
        "turn": progress.turn,
        "decision": str(progress.decision),
        "scores": dict(zip(players, progress.scores, strict=True)),
        "fallen": match.fallen,
    }
    if ending := progress.ending:
        info["outcome"] = ending.outcome
        info["winners"] = [players[seat] for seat in ending.winners]
        info["losers"] = [players[seat] for seat in ending.losers]
    return info


def _numeric_info(match: Match, seat: int) -> dict[str, Any]:
    progress, ending, game = match.progress, match.progress.ending, match.game
    return {
        "turn": progress.turn,
        "decision": game.layout.decisions.index(progress.decision),
        "score": float(progress.scores[seat]),
        "fallen": match.fallen,
        "outcome": game.outcomes.index(ending.outcome) if ending else UNDER_WAY,
        "won": int(ending is not None and seat in ending.winners),
        "lost": int(ending is not None and seat in ending.losers),
    }
