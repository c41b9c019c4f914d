"""One line of the validation report."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Check:
    name: str
    right: str  # The right answer, or the target.
    ours: str
    samples: int
    passed: bool


def close_to(name: str, right: float, ours: float, tolerance: float, unit: str = "") -> Check:
    """A measured number against a formula's, within a share of it."""
    error = ours / right - 1
    target = f"{right:.4g}{unit} within {tolerance:.0%}"
    return Check(name, target, f"{ours:.4g}{unit} ({error:+.1%})", 1, abs(error) <= tolerance)


def share_between(
    name: str, count: int, total: int, low: float, high: float, right: str = ""
) -> Check:
    """A share against its bounds. With nothing to count, there is no evidence, and it fails."""
    if not total:
        return Check(name, right, "no samples", 0, False)
    bounds = f"{low:.0%} to {high:.0%}"
    if low == 0 or high == 1:
        bounds = f"at least {low:.0%}" if low else f"at most {100 * high:.3g}%"
    if high == 0:
        bounds = "none"
    target = f"{right} ({bounds})" if right else bounds
    return Check(
        name, target, f"{count / total:.1%} ({count})", total, low <= count / total <= high
    )
