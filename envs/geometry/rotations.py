"""Quaternions, as (w, x, y, z). SciPy's cost a hundred times as much for a handful of blocks."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from teeter.envs.arrays import Floats

Quaternion = tuple[float, float, float, float]

_CROSS = np.cross(np.eye(3)[:, None], np.eye(3)[None])
# Both a rotation matrix and a product are bilinear in quaternions, so each is one contraction.
_PRODUCT = np.zeros((4, 4, 4))
_PRODUCT[0] = _PRODUCT[:, 0] = np.eye(4)
_PRODUCT[1:, 1:, 0] = -np.eye(3)
_PRODUCT[1:, 1:, 1:] = _CROSS
_CONJUGATE = np.array([1.0, -1.0, -1.0, -1.0])
_MATRIX = np.einsum("ajm,mbi,b->abij", _PRODUCT, _PRODUCT, _CONJUGATE)[..., 1:, 1:].reshape(16, 9)


def matrices(quaternions: Floats) -> Floats:
    """A rotation matrix for each row. Its columns are the block's own axes."""
    pairs = quaternions[:, :, None] * quaternions[:, None, :]
    flat: Floats = pairs.reshape(-1, 16) @ _MATRIX
    return flat.reshape(-1, 3, 3)


def compose(second: Floats, first: Floats | tuple[float, ...]) -> Floats:
    """The rotation `first` and then `second`. Either may be a row of rotations."""
    first = np.asarray(first)
    if second.ndim == first.ndim == 1:
        return np.array(product(second.tolist(), first.tolist()))
    result: Floats = np.einsum("...a,...b,abc->...c", second, first, _PRODUCT)
    return result


def product(second: Sequence[float], first: Sequence[float]) -> Quaternion:
    """`compose` for one pair, in plain numbers, so that it can be compiled too."""
    (a, b, c, d), (w, x, y, z) = second, first
    return (
        a * w - b * x - c * y - d * z,
        a * x + b * w + c * z - d * y,
        a * y - b * z + c * w + d * x,
        a * z + b * y - c * x + d * w,
    )


def inverse(quaternion: Floats) -> Floats:
    conjugate: Floats = quaternion * _CONJUGATE
    return conjugate


def about(turn: ArrayLike) -> Floats:
    """The rotation about this vector, by its length in radians."""
    x, y, z = np.asarray(turn, float).tolist()
    angle = math.hypot(x, y, z)
    scale = math.sin(angle / 2) / angle if angle else 0.5
    return np.array([math.cos(angle / 2), x * scale, y * scale, z * scale])


def yaw(heading: float) -> Floats:
    """The rotation about the vertical."""
    return about((0, 0, heading))


def cross(first: Floats, second: Floats) -> Floats:
    """`np.cross` over the last axis, at a tenth of its overhead."""
    pairs = first[..., :, None] * second[..., None, :]
    return pairs.reshape(*pairs.shape[:-2], 9) @ _CROSS.reshape(9, 3)
