"""PettingZoo's Parallel API, for trainers that have no other."""

from typing import Any

from pettingzoo.utils.conversions import turn_based_aec_to_parallel_wrapper


class ParallelTeeterEnv(turn_based_aec_to_parallel_wrapper):  # type: ignore[misc]
    """Every player is asked at every step, and only the mover's action counts.

    PettingZoo names the mover in most infos. Here it is in all, and is a number if they hold those.
    """

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[Any, ...]:
        return self._with_mover(*super().reset(seed, options))

    def step(self, actions: dict[str, Any]) -> tuple[Any, ...]:
        return self._with_mover(*super().step(actions))

    def _with_mover(self, *result: Any) -> tuple[Any, ...]:
        seat, numeric = self.aec_env.match.mover, self.aec_env.options.info == "numeric"
        for info in result[-1].values():
            info["active_agent"] = seat if numeric else self.possible_agents[seat]
        return result
