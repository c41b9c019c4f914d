import numpy as np
import pytest
import torch
from playing import small

import teeter

each_game = pytest.mark.parametrize("game", teeter.GAMES)
each_library = pytest.mark.parametrize("convert", [np.array, torch.tensor], ids=["numpy", "torch"])


@each_game
@each_library
def test_split_gives_the_fields_that_the_rows_describe(game, convert):
    env = small(game)
    env.reset(seed=0)
    layout, vectors = env.layout, np.array([env.observe(p)["observation"] for p in env.agents])
    parts, named = layout.split(convert(vectors)), layout.read(vectors[1])
    assert list(parts) == ["header", *(rows.name for rows in layout.rows)]
    assert parts["header"].shape == (len(vectors), layout.header_width)
    for rows in layout.rows:
        assert isinstance(parts[rows.name], type(convert(0)))
        assert parts[rows.name].shape == (len(vectors), rows.count, rows.width)
        for field in rows.fields:
            found = np.asarray(parts[rows.name][1, :, rows.columns(field.name)]) * field.scale
            assert found.ravel() == pytest.approx(named[rows.name][field.name].ravel())


@each_game
@each_library
def test_join_puts_each_score_at_its_action(game, convert):
    layout = small(game).layout
    scores = {
        rows.name: convert(
            [[[float(layout.action(v.name, n)) for v in rows.verbs] for n in range(rows.count)]]
        )
        for rows in layout.rows
        if rows.verbs
    }
    assert layout.join(scores).tolist() == [[*range(layout.action_count - 1), 0]]


def test_parts_of_the_wrong_shape_are_refused():
    layout = teeter.make("jenga", levels=3).layout
    with pytest.raises(ValueError, match=f"has {layout.size} numbers, not 7"):
        layout.split(np.zeros((2, 7)))
    with pytest.raises(ValueError, match=r'"block" rows should have the shape \(2, 9, 3\)'):
        layout.join({"block": np.zeros((2, 3, 9))})
    with pytest.raises(ValueError, match='did you mean "height"'):
        layout.rows[0].columns("hight")
