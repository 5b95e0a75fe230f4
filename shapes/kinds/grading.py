"""How many cases a clue needs, and how many exceptions it bears. docs/method.md has these as a table."""

import numpy as np

from kgpop.shapes.arrays import Ints, Mask
from kgpop.shapes.kinds.base import Grade

SOME_CASES, ENOUGH_CASES, MANY_CASES = 10, 20, 100
_FEW_CASES = 3
SOFT_EXCEPTIONS, HARD_EXCEPTIONS = 0.05, 0.005


def mined_grade(
    exceptions: int, cases: int, hard_from: int = MANY_CASES, bears: float = HARD_EXCEPTIONS
) -> Grade | None:
    """One wrong fact does not soften a clue that has enough cases."""
    if cases >= hard_from and exceptions <= max(bears * cases, 1):
        return Grade.HARD
    return Grade.SOFT if cases >= SOME_CASES and exceptions <= max(SOFT_EXCEPTIONS * cases, 1) else None


def is_abandoned(exceptions: int | Ints, cases: int | Ints) -> Mask:
    """Whether the graph plainly does not live by a declaration."""
    return np.asarray(
        (exceptions >= SOME_CASES) & (2 * exceptions > cases) | (exceptions == cases) & (cases >= _FEW_CASES)
    )


def declared_grade(exceptions: int, cases: int) -> Grade:
    return Grade.SOFT if is_abandoned(exceptions, cases) else Grade.HARD


def tally_in_words(exceptions: int, cases: int, what: str, *, declared: bool = False) -> str:
    return "declared, and " * declared + f"{exceptions:,} of {cases:,} {what} break it"
