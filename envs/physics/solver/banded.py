"""Cholesky's method for a matrix of 6 x 6 tiles that is empty far from its diagonal.

Tile (i, j) is `band[i, i - j]`, for j up to i, with its rows one after another. One that is not
`used` is zero, whatever it holds.
"""

import math

from teeter.envs.arrays import Bools, Floats
from teeter.envs.compiled import inlined, lean

Row = tuple[float, float, float, float, float, float]


@lean
def solve_in_place(band: Floats, used: Bools, x: Floats) -> None:
    """Replace the right-hand side `x` (n, 6) with the solution. The band becomes its factor."""
    count, width = used.shape
    for i in range(count):
        first = max(0, i + 1 - width)
        for j in range(first, i):
            for p in range(first, j):
                if used[i, i - p] and used[j, j - p]:
                    use(band, used, i, i - j)
                    _subtract_product(band, i, j, p)
            if used[i, i - j]:
                _divide(band, i, j, x)
        _factor_diagonal(band, i)
        solved = _forward(band, i, _twist(x, i))
        for a in range(6):
            x[i, a] = solved[a]
    for i in range(count - 1, -1, -1):
        for a in range(5, -1, -1):
            x[i, a] *= band[i, 0, 7 * a]
            for b in range(a):
                x[i, b] -= band[i, 0, 6 * a + b] * x[i, a]
        known = _twist(x, i)
        for j in range(max(0, i + 1 - width), i):
            if used[i, i - j]:
                for b in range(6):
                    total = 0.0
                    for a in range(6):
                        total += band[i, i - j, 6 * a + b] * known[a]
                    x[j, b] -= total


@inlined
def use(band: Floats, used: Bools, i: int, back: int) -> None:
    """Make a tile ready to be added to."""
    if not used[i, back]:
        used[i, back] = True
        for k in range(36):
            band[i, back, k] = 0.0


@inlined
def _divide(band: Floats, i: int, j: int, x: Floats) -> None:
    """Finish tile (i, j) of the factor, and take it out of tile (i, i) and of row i of `x`."""
    for a in range(6):
        solved = _forward(band, j, _row(band, i, i - j, a))
        for b in range(6):
            band[i, i - j, 6 * a + b] = solved[b]
        x[i, a] -= _dot(solved, _twist(x, j))
        for b in range(a + 1):
            band[i, 0, 6 * a + b] -= _dot(solved, _row(band, i, i - j, b))


@inlined
def _subtract_product(band: Floats, i: int, j: int, p: int) -> None:
    """Tile (i, j) loses tile (i, p) times the transpose of tile (j, p)."""
    r0, r1, r2 = _row(band, j, j - p, 0), _row(band, j, j - p, 1), _row(band, j, j - p, 2)
    r3, r4, r5 = _row(band, j, j - p, 3), _row(band, j, j - p, 4), _row(band, j, j - p, 5)
    for a in range(6):
        mine = _row(band, i, i - p, a)
        products = (
            _dot(mine, r0),
            _dot(mine, r1),
            _dot(mine, r2),
            _dot(mine, r3),
            _dot(mine, r4),
            _dot(mine, r5),
        )
        for b in range(6):
            band[i, i - j, 6 * a + b] -= products[b]


@inlined
def _factor_diagonal(band: Floats, i: int) -> None:
    """The factor's own diagonal is kept as reciprocals."""
    for a in range(6):
        for b in range(a + 1):
            total = band[i, 0, 6 * a + b]
            for c in range(b):
                total -= band[i, 0, 6 * a + c] * band[i, 0, 6 * b + c]
            band[i, 0, 6 * a + b] = 1 / math.sqrt(total) if a == b else total * band[i, 0, 7 * b]


@inlined
def _forward(band: Floats, i: int, x: Row) -> Row:
    """The solution of a system whose matrix is the factor's tile (i, i)."""
    r0, r1, r2 = _row(band, i, 0, 0), _row(band, i, 0, 1), _row(band, i, 0, 2)
    r3, r4, r5 = _row(band, i, 0, 3), _row(band, i, 0, 4), _row(band, i, 0, 5)
    a = x[0] * r0[0]
    b = (x[1] - r1[0] * a) * r1[1]
    c = (x[2] - r2[0] * a - r2[1] * b) * r2[2]
    d = (x[3] - r3[0] * a - r3[1] * b - r3[2] * c) * r3[3]
    e = (x[4] - r4[0] * a - r4[1] * b - r4[2] * c - r4[3] * d) * r4[4]
    return a, b, c, d, e, (x[5] - r5[0] * a - r5[1] * b - r5[2] * c - r5[3] * d - r5[4] * e) * r5[5]


@inlined
def _row(band: Floats, i: int, back: int, a: int) -> Row:
    at = 6 * a
    return (
        band[i, back, at],
        band[i, back, at + 1],
        band[i, back, at + 2],
        band[i, back, at + 3],
        band[i, back, at + 4],
        band[i, back, at + 5],
    )


@inlined
def _twist(x: Floats, i: int) -> Row:
    return x[i, 0], x[i, 1], x[i, 2], x[i, 3], x[i, 4], x[i, 5]


@inlined
def _dot(p: Row, q: Row) -> float:
    return p[0] * q[0] + p[1] * q[1] + p[2] * q[2] + p[3] * q[3] + p[4] * q[4] + p[5] * q[5]
