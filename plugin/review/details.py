"""What a review page shows besides the decisions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import polars as pl

from kgpop.shapes.arrays import Floats, Ints


@dataclass(frozen=True)
class Details:
    inputs: Sequence[str]
    state: str
    """`dry run`, `written` or `audit`."""
    questions: pl.DataFrame
    """Triples with their `sampling`."""
    effects: Callable[[Ints], dict[str, Floats]] | None = None
