"""The environment that an agent is given, which holds only what its seat can know."""

from typing import Any

import numpy as np

from teeter.envs.adapters.aec import TeeterEnv
from teeter.envs.core.match import Match


class SeatedEnv(TeeterEnv):
    """At each decision that it is shown, it holds another world that the mover can imagine.

    That world is made only if the agent asks for more than the mover sees, since that is dear in
    Jenga. The agent may do as it likes with it: the real game never notices.
    """

    def __init__(self, real: TeeterEnv, seed: int) -> None:
        super().__init__(real.game, None if real.render_mode == "human" else real.render_mode)
        self._worlds, self._world_seed = np.random.default_rng([seed, 6]), 0
        self._real: Match | None = None

    def __getstate__(self) -> dict[str, Any]:
        self._imagine()  # So that no copy has the real game.
        return dict(vars(self))

    def __deepcopy__(self, memo: dict[int, Any]) -> TeeterEnv:
        self._imagine()
        return super().__deepcopy__(memo)

    def show(self, real: TeeterEnv) -> None:
        """Follow another environment's match, as far as this one may know it."""
        self.follow(real.match, real._last_move)
        self._match, self._real, self.deal = None, real.match, real.deal
        self._world_seed = int(self._worlds.integers(2**53))

    def follow(self, match: Match, last_move: str = "") -> None:
        self._real = None
        super().follow(match, last_move)

    @property
    def match(self) -> Match:
        self._imagine()
        return super().match

    @property
    def in_view(self) -> Match:
        return self._real or self.match

    def _imagine(self) -> None:
        if real := self._real:
            self._match, self._real = real.imagine(self._world_seed, real.mover), None
