"""The settings of the published methods."""

from collections.abc import Sequence
from dataclasses import dataclass

from kgpop.errors import InputError
from kgpop.shapes.vocabulary import CLUE_KINDS as CLUE_KINDS

# This module imports nothing heavy, so that `kgpop --help` can show these at once.
BASELINES = ("none", "mintz", "greedy", "pipeline")
VARIANTS = ("JE", "JEG", "JI", "JIG")
STYLES = ("hard", "soft")


@dataclass(frozen=True, kw_only=True)
class Paper:
    """Chen et al. 2018 for candidates between entities, and Chen et al. 2014 for those between mentions."""

    style: str = "hard"
    alpha: float = 1.0
    """In the soft style, a broken clue costs -alpha·K."""
    clues: Sequence[str] = CLUE_KINDS
    conflict_threshold: float = -3.0
    """Roles conflict when K, or PMI for mentions, is below this."""
    unique_threshold: float = 0.8
    top_relations: int = 3
    min_score: float = 0.1
    baseline: str | None = None
    variant: str = "JIG"
    """Explicit (E) or implicit (I) type preferences, with (G) or without PMI clues."""
    top_links: int = 2
    weights: tuple[float, float, float] = (4.0, 1.0, 1.0)
    """Of links, relations and preferences."""

    def __post_init__(self) -> None:
        choices = [(self.style, STYLES), (self.variant, VARIANTS), (self.baseline or "none", BASELINES)]
        for value, allowed in [*choices, *((kind, CLUE_KINDS) for kind in self.clues)]:
            if value not in allowed:
                raise InputError(f"{value!r} is not one of {', '.join(allowed)}")
        if not all(0 <= number < float("inf") for number in (self.alpha, *self.weights)):
            raise InputError("alpha and the weights must be numbers from 0 up")
        if not self.conflict_threshold <= 0:
            raise InputError("the conflict threshold must be 0 or less")
