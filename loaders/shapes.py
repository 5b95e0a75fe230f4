"""Shapes from files, and from the result of `mine`."""

from collections.abc import Iterable, Sequence
from os import PathLike
from typing import Protocol, runtime_checkable

from kgpop.loaders.rdf import read_triples
from kgpop.loaders.streams import open_source
from kgpop.shapes.clues import Clues
from kgpop.shapes.document import Shapes, shapes_document
from kgpop.shapes.kinds import ClueKind, clue_kinds
from kgpop.shapes.listing import Listing
from kgpop.shapes.turtle import parse_turtle


@runtime_checkable
class MinedShapes(Protocol):
    @property
    def clues(self) -> Clues: ...

    @property
    def listing(self) -> Listing: ...


_One = str | PathLike[str] | MinedShapes
ShapesInput = _One | Iterable[_One]


def read_shapes(shapes: ShapesInput, kinds: Sequence[type[ClueKind]] | None = None) -> Shapes:
    """With `kinds`, only those become clues, and the rest stays SHACL."""

    def read(one: _One) -> Shapes:
        if not isinstance(one, MinedShapes):
            with open_source(one) as source:
                return Shapes.from_triples(read_triples(source), source.name, kinds or clue_kinds())
        if kinds is None:
            return Shapes(one.clues.kinds, listings=[one.listing])
        return Shapes.from_triples(parse_turtle(shapes_document(one.clues, one.listing)), "the mined shapes", kinds)

    return Shapes.combine(map(read, [shapes] if isinstance(shapes, str | PathLike | MinedShapes) else shapes))
