"""The kinds of clue. Other packages add theirs under the entry-point group `kgpop.clue_kinds`."""

from functools import cache
from importlib.metadata import entry_points

from kgpop.shapes.kinds.aliases import Aliases
from kgpop.shapes.kinds.apart import Aparts
from kgpop.shapes.kinds.base import Clashes, ClueKind, Grade, Rivalry, Wording
from kgpop.shapes.kinds.classes import DisjointClasses
from kgpop.shapes.kinds.cycles import NoCycles
from kgpop.shapes.kinds.exclusion import Exclusions
from kgpop.shapes.kinds.joint_limits import JointLimits
from kgpop.shapes.kinds.limit import Limits
from kgpop.shapes.kinds.loops import NoLoops
from kgpop.shapes.kinds.mirrors import Mirrors
from kgpop.shapes.kinds.order import Orders
from kgpop.shapes.kinds.patterns import Patterns
from kgpop.shapes.kinds.ranges import Ranges
from kgpop.shapes.kinds.usual_classes import UsualClasses
from kgpop.shapes.kinds.value_kinds import ValueKinds

__all__ = ["Clashes", "ClueKind", "Grade", "Rivalry", "Wording", "clue_kinds"]

_BUILT_IN: tuple[type[ClueKind], ...] = (
    Exclusions,
    Limits,
    DisjointClasses,
    NoLoops,
    ValueKinds,
    Ranges,
    Patterns,
    JointLimits,
    Aparts,
    NoCycles,
    Aliases,
    Orders,
    UsualClasses,
    Mirrors,
)


@cache
def clue_kinds() -> tuple[type[ClueKind], ...]:
    return (*_BUILT_IN, *(entry.load() for entry in sorted(entry_points(group="kgpop.clue_kinds"), key=str)))
