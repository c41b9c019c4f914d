"""A run's curves, as TensorBoard's event files."""

import time
from collections.abc import Iterator, Mapping
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.compat.tensorflow_stub.pywrap_tensorflow import masked_crc32c
from tensorboard.summary.writer.record_writer import RecordWriter

from teeter.envs.errors import InputError
from teeter.envs.files import read_limited

Curves = dict[str, dict[int, float]]

MAX_MEGABYTES = 4096
# A record is its length and then its data, each with a checksum.
_LENGTH_BYTES, _CHECKSUM_BYTES = 8, 4


class CurveWriter:
    """It writes at once and not in a thread, so that a full disk is an error where it happens."""

    def __init__(self, folder: Path, first_step: int) -> None:
        """TensorBoard forgets what an earlier invocation wrote from `first_step` on."""
        folder.mkdir(exist_ok=True)
        self._path = folder / f"events.out.tfevents.{time.time_ns()}"
        self._append(Event(file_version="brain.Event:2"))
        self._append(Event(step=first_step, session_log=SessionLog(status=SessionLog.START)))

    def write(self, step: int, values: Mapping[str, float]) -> None:
        points = [Summary.Value(tag=tag, simple_value=value) for tag, value in values.items()]
        self._append(Event(step=step, summary=Summary(value=points)))

    def _append(self, event: Event) -> None:
        event.wall_time = time.time()
        with self._path.open("ab") as file:
            RecordWriter(file).write(event.SerializeToString())


def read_curves(folder: Path, saved_steps: int = 0) -> Curves:
    """Each curve's value at each step. They must reach the steps at which the run was saved."""
    curves: Curves = {}
    reached = 0
    for file in sorted(folder.glob("events.out.tfevents.*")):
        for event in _events(file):
            if event.session_log.status == SessionLog.START:
                if event.step > reached + 1:
                    raise _damaged(folder, f"the curves break off at step {reached}")
                reached = event.step - 1
                for tag, curve in curves.items():
                    curves[tag] = {step: curve[step] for step in curve if step <= reached}
            for point in event.summary.value:
                if point.HasField("simple_value"):
                    curves.setdefault(point.tag, {})[event.step] = point.simple_value
                    reached = max(reached, event.step)
    if reached < saved_steps:
        raise _damaged(folder, f"the curves end at step {reached}, and the run at {saved_steps}")
    return {tag: curve for tag, curve in curves.items() if curve}


def _events(file: Path) -> Iterator[Event]:
    """The last may be cut short, by a kill or because it is being written. It is left out."""
    content, at = read_limited(file, "file of events", MAX_MEGABYTES), 0

    def checked(size: int) -> bytes | None:
        """The next bytes, which their checksum follows."""
        nonlocal at
        start, at = at, at + size + _CHECKSUM_BYTES
        if at > len(content):
            return None
        data = content[start : start + size]
        if masked_crc32c(data) != int.from_bytes(content[start + size : at], "little"):
            raise _damaged(file, f"it does not match its checksum at byte {start}")
        return data

    while (length := checked(_LENGTH_BYTES)) and (
        record := checked(int.from_bytes(length, "little"))
    ) is not None:
        yield Event.FromString(record)


def _damaged(path: Path, fault: str) -> InputError:
    return InputError(f"{path}: damaged: {fault}; TensorBoard shows what is left")
