"""What `teeter plot` reads and draws."""

import pytest

from teeter.agents.weights import checkpoint
from teeter.configs.loading import as_toml, resolve
from teeter.experiments.training.curves import CurveWriter, read_curves
from teeter.experiments.training.plots import draw_curves

TAG = "game/turns"


def run_with(folder, *invocations, **keys):
    """A run folder. Each invocation is its first step, and then its values by step."""
    (folder / "checkpoints").mkdir(parents=True)
    (folder / "config.toml").write_text(as_toml(resolve("jenga", [], keys)))
    for first_step, values in invocations:
        writer = CurveWriter(folder / "tensorboard", first_step)
        for step, value in values.items():
            writer.write(step, {TAG: value})
    checkpoint(folder, max(values)).touch()
    return folder


def lines(runs):
    return draw_curves(runs, [TAG]).axes[0].lines


def test_the_mean_is_only_of_all_runs_and_longer_ones_go_on_alone(tmp_path):
    ends = {100: 9, 101: 9, 103: 0}
    runs = [
        run_with(tmp_path / str(end), (1, {10: value, end: value}), seed=end)
        for end, value in ends.items()
    ]
    mean, *alone = lines(runs)
    assert mean.get_xydata().tolist() == [[10, 6], [100, 6]]
    assert [line.get_xydata().tolist() for line in alone] == [
        [[100, 9], [101, 9]],
        [[100, 0], [103, 0]],
    ]


def test_a_collapse_of_one_update_shows(tmp_path):
    values = {step: float(step != 502) for step in range(1, 1001)}
    [line] = lines([run_with(tmp_path, (1, values))])
    assert line.get_ydata().min() == 0


def test_no_two_lines_look_alike(tmp_path):
    runs = [run_with(tmp_path / str(n), (1, {1: n, 2: n}), epochs=n) for n in range(1, 27)]
    assert len({(line.get_color(), str(line._unscaled_dash_pattern)) for line in lines(runs)}) == 26


def test_a_resumed_run_replaces_what_was_not_saved_and_a_kill_may_cut_a_record(tmp_path):
    run_with(tmp_path, (1, {5: 1, 10: 2, 15: 3}), (6, {9: 4}))
    first = min((tmp_path / "tensorboard").iterdir())
    first.write_bytes(first.read_bytes()[:-7])
    assert read_curves(tmp_path / "tensorboard", 9) == {TAG: {5: 1, 9: 4}}


@pytest.mark.parametrize("file", [min, max])
@pytest.mark.parametrize(
    "damage",
    [
        lambda content: content[:-7],
        lambda content: b"",
        lambda content: content[:-60] + bytes(20) + content[-40:],
    ],
)
def test_damaged_curves_are_refused(file, damage, command, tmp_path):
    run_with(tmp_path / "run", (1, {5: 1, 10: 2}), (11, {15: 3, 20: 4}))
    events = file((tmp_path / "run/tensorboard").iterdir())
    events.write_bytes(damage(events.read_bytes()))
    assert "damaged" in command("plot run --out a.png", 2)


def test_a_label_makes_a_group_of_any_runs_and_names_it(command, tmp_path):
    runs = [run_with(tmp_path / f"epochs={n}", (1, {1: n, 2: n}), epochs=n) for n in (1, 3, 5)]
    figure = draw_curves(runs[2:], [TAG], {"_few $epochs$": runs[:2]})
    assert [line.get_ydata()[0] for line in figure.axes[0].lines] == [2, 5]
    names = [text.get_text() for text in figure.legends[0].texts]
    assert names == ["_few $epochs$, 2 runs", "epochs=5"]
    command("plot few=epochs=[13] epochs=5 --out a.svg")
    assert "few, 2 runs" in (tmp_path / "a.svg").read_text()
    assert "both a label and" in command("plot epochs=5=epochs=1 epochs=5 --out b.svg", 2)
