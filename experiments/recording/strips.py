"""Steps of a replay as a PNG file: one still, or a strip of them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from teeter.envs.errors import InputError
from teeter.envs.files import check_output, replacing
from teeter.envs.render.staging import as_it_ended
from teeter.envs.render.stills import Still
from teeter.experiments.recording.replays import Replay

MAX_PANELS, MAX_PIXELS = 64, 64_000_000


def chosen_steps(replay: Replay, steps: Sequence[int], spread: int | None) -> list[int]:
    """Step n is the table after n actions. `spread` asks for that many, evenly spaced."""
    last = len(replay.steps)
    if spread is not None:
        if steps:
            raise InputError("give --step or --strip, not both")
        if not 2 <= spread <= MAX_PANELS:
            raise InputError(f"--strip is 2 to {MAX_PANELS}, not {spread}")
        return [round(step) for step in np.linspace(0, last, min(spread, last + 1)).tolist()]
    if strays := [step for step in steps if not -last - 1 <= step <= last]:
        raise InputError(
            f"--step is 0 to {last} in this replay, or -1 to {-last - 1} from its end, "
            f"not {strays[0]}"
        )
    return [step % (last + 1) for step in steps or [last]]


class Strip:
    """Checks all that it is given at once, so that nothing fails late."""

    def __init__(self, path: Path, still: Still, steps: Sequence[int], overwrite: bool) -> None:
        check_output(path, overwrite, [".png"])
        if len(steps) > MAX_PANELS or len(steps) * still.size[0] * still.size[1] > MAX_PIXELS:
            raise InputError(
                f"a strip has up to {MAX_PANELS} steps and {MAX_PIXELS:,} pixels; "
                "choose fewer steps or a smaller --size"
            )
        self._path, self._still, self.steps = path, still, list(steps)

    def write(self, replay: Replay) -> None:
        after = [(as_it_ended(step.view, step.motions), step.words) for step in replay.steps]
        # The words are those of the player who has just moved, and not of the next.
        shown = [(replay.start, "")] + [
            (view.model_copy(update={"mover": before.mover}), words)
            for before, (view, words) in zip(replay.views, after, strict=False)
        ]
        pixels = self._still.draw([shown[step] for step in self.steps], replay.names)
        with replacing(self._path) as scratch:
            Image.fromarray(pixels).save(scratch, "PNG")
