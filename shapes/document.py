"""A shapes file: clues as SHACL Core, and back."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from kgpop.shapes.clues import Clues
from kgpop.shapes.kinds import ClueKind
from kgpop.shapes.kinds.exclusion import Exclusions
from kgpop.shapes.kinds.limit import Limits
from kgpop.shapes.kinds.role_shapes import RoleShape
from kgpop.shapes.listing import Listing
from kgpop.shapes.roles import Side
from kgpop.shapes.shacl_terms import check_terms
from kgpop.shapes.shape_graph import ShapeGraph
from kgpop.shapes.terms import frame
from kgpop.shapes.turtle import NO_PREFIXES, Prefixes, parse_turtle
from kgpop.shapes.vocabulary import MINED_SHAPES, SH

_INTRODUCTION = """\
# Clues mined by kgpop. sh:Violation is a hard clue and sh:Warning a soft one.
# To drop a clue, delete its line or its shape, or add `sh:deactivated true`.
"""


def shapes_document(clues: Clues, listing: Listing) -> str:
    prefixes = Prefixes(listing.statistics.relations)
    shapes = sorted((shape for kind in clues.kinds for shape in kind.shacl(prefixes)), key=lambda shape: shape[0])
    blocks = [
        _INTRODUCTION + prefixes.header(),
        *dict.fromkeys(text for _, text in shapes),
        "".join(listing.to_turtle(prefixes)),
    ]
    return "\n".join(blocks)


@dataclass(frozen=True)
class Shapes:
    """What some shapes files state."""

    clues: Sequence[ClueKind] = ()
    other: pl.DataFrame = field(default_factory=lambda: frame([]))
    """The triples of the shapes that are no clues, for pySHACL."""
    listings: Sequence[Listing] = ()
    notes: Sequence[str] = ()
    replaces_mining: bool = False
    """Whether one is a mined file without its listing, where nothing tells a deleted clue from a missing one."""

    @classmethod
    def from_triples(cls, triples: pl.DataFrame, file: str, kinds: Iterable[type[ClueKind]]) -> "Shapes":
        listing = Listing.from_triples(triples, file)
        notes, graph = check_terms(triples, file, may_be_empty=listing is not None), ShapeGraph(triples)
        is_mined = any(node in MINED_SHAPES for node in graph.about)
        clues = [stated for kind in kinds if (stated := kind.read(graph))]
        notes += [f"{file}: {graph.idle} shapes have no target, so they constrain nothing"] * bool(graph.idle)
        return cls(clues, frame(graph.remaining()), [listing] if listing else [], notes, is_mined and not listing)

    @classmethod
    def combine(cls, files: Iterable["Shapes"]) -> "Shapes":
        every = [cls(), *files]
        return cls(
            [kind for file in every for kind in file.clues],
            pl.concat(file.other for file in every),
            [listing for file in every for listing in file.listings],
            [note for file in every for note in file.notes],
            any(file.replaces_mining for file in every),
        )

    @cached_property
    def relations(self) -> set[str]:
        return {name for kind in self.clues for name in kind.named_relations}

    @cached_property
    def role_shapes(self) -> list[RoleShape]:
        kinds = (kind for kind in self.clues if isinstance(kind, Exclusions | Limits))
        return list(dict.fromkeys(shape for kind in kinds for shape in kind.stated))

    @cached_property
    def _on_literals(self) -> list[RoleShape]:
        """A literal holds no role, but a plain shape on a relation's objects applies to literals too."""
        plain = (shape for shape in self.role_shapes if shape.component != SH.OrConstraintComponent)
        return [shape for shape in plain if shape.target.side is Side.OBJECT]

    def for_pyshacl(self, with_literals: set[str]) -> pl.DataFrame:
        """The shapes that no clue enforces, given the relations whose candidates have literal objects."""
        if not (shapes := [shape for shape in self._on_literals if shape.target.relation in with_literals]):
            return self.other
        text = NO_PREFIXES.header() + "".join(one.turtle(NO_PREFIXES) for one in shapes)
        return pl.concat([self.other, parse_turtle(text)])
