"""The kinds of clue. Other packages add theirs under the entry-point group `kgpop.clue_kinds`."""

from functools import cache
from importlib.metadata import entry_points

from kgpop.shapes.kinds.base import Clashes, ClueKind, Grade, Rivalry, Wording
from kgpop.shapes.kinds.classes import DisjointClasses
from kgpop.shapes.kinds.exclusion import Exclusions
from kgpop.shapes.kinds.limit import Limits

__all__ = ["Clashes", "ClueKind", "Grade", "Rivalry", "Wording", "clue_kinds"]

_BUILT_IN: tuple[type[ClueKind], ...] = (
    Exclusions,
    Limits,
    DisjointClasses,
)


@cache
def clue_kinds() -> tuple[type[ClueKind], ...]:
    return (*_BUILT_IN, *(entry.load() for entry in sorted(entry_points(group="kgpop.clue_kinds"), key=str)))
