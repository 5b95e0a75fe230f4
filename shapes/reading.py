"""SHACL as clues. What is not one of kgpop's own kinds of shape is kept apart, for pySHACL."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import polars as pl
import pyoxigraph as ox

from kgpop.errors import InputError
from kgpop.shapes.clues import Shape
from kgpop.shapes.evidence import Evidence
from kgpop.shapes.roles import Role, Side
from kgpop.shapes.terms import frame, local_name, text_of, triples_of
from kgpop.shapes.vocabulary import OWL, RDF, RDFS, SH

_ROLE_TARGETS = {SH.targetSubjectsOf: Side.SUBJECT, SH.targetObjectsOf: Side.OBJECT}
_OTHER_TARGETS = {SH.targetClass, SH.targetNode}
_CONSTRAINTS = {
    SH[name]
    for name in """class datatype nodeKind minCount maxCount minExclusive minInclusive maxExclusive maxInclusive
    minLength maxLength pattern languageIn uniqueLang equals disjoint lessThan lessThanOrEquals not and or xone node
    property qualifiedValueShape closed hasValue in sparql""".split()  # noqa: SIM905
}
_SUPPORTED = {*_ROLE_TARGETS, *_OTHER_TARGETS, *_CONSTRAINTS} | {
    SH[name]
    for name in """path inversePath alternativePath zeroOrMorePath oneOrMorePath zeroOrOnePath severity message
    deactivated name description order group defaultValue flags ignoredProperties qualifiedMinCount qualifiedMaxCount
    qualifiedValueShapesDisjoint select prefixes declare prefix namespace""".split()  # noqa: SIM905
}
_PATH_PARTS = (RDF.first, RDF.rest, SH.inversePath)


@dataclass(frozen=True)
class Shapes:
    own: list[Shape] = field(default_factory=list)
    other: pl.DataFrame = field(default_factory=lambda: frame([]))
    """The triples of all other shapes."""
    evidence: list[Evidence] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @classmethod
    def combine(cls, files: Iterable["Shapes"]) -> "Shapes":
        every = [cls(), *files]
        return cls(
            list(dict.fromkeys(shape for file in every for shape in file.own)),
            pl.concat(file.other for file in every),
            [evidence for file in every for evidence in file.evidence],
            [note for file in every for note in file.notes],
        )

    @classmethod
    def from_triples(cls, triples: pl.DataFrame, file: str) -> "Shapes":
        used = [predicate for predicate in triples["predicate"].unique().sort() if predicate in SH]
        if unknown := [f"sh:{local_name(predicate)}" for predicate in used if predicate not in _SUPPORTED]:
            raise InputError(f"{file}: {', '.join(unknown)} is not SHACL Core, so kgpop cannot enforce it")
        evidence = Evidence.from_triples(triples, file)
        if not (used or evidence):
            raise InputError(f"{file}: there are no SHACL shapes in it")
        reader = _Reader(triples)
        own = list(reader.take_own_shapes())
        notes = [f"{file}: {reader.idle} shapes have no target, so they constrain nothing"] * bool(reader.idle)
        return cls(own, frame(reader.remaining()), [evidence] if evidence else [], notes)


def parse_turtle(text: str) -> pl.DataFrame:
    quads = ox.parse(text, ox.RdfFormat.TURTLE, rename_blank_nodes=True)
    return triples_of(ox.serialize(quads, format=ox.RdfFormat.N_TRIPLES) or b"")


class _Reader:
    def __init__(self, triples: pl.DataFrame) -> None:
        # Lists and inverse paths are nearly all of a mined file, so they get plain dictionaries.
        self.parts = {
            link: dict(
                zip(*(column.to_list() for column in triples.filter(predicate=link)["subject", "object"]), strict=True)
            )
            for link in _PATH_PARTS
        }
        self.first, self.rest, self.inverse = self.parts.values()
        self.about: dict[str, dict[str, list[str]]] = defaultdict(dict)
        for subject, predicate, value in (
            triples.filter(~pl.col("predicate").is_in(_PATH_PARTS)).unique(maintain_order=True).rows()
        ):
            self.about[subject].setdefault(predicate, []).append(value)
        values = triples.filter(pl.col("object").is_in(list(self.about)))["object"]
        self.uses = Counter(values.to_list())
        shapes = [node for node in self.about if self._constraints(node) and self._is_active(node)]
        self.targeted = [node for node in shapes if self._has_target(node)]
        self.idle = sum(not (self.uses[node] or self._has_target(node)) for node in shapes)

    def _constraints(self, node: str) -> set[str]:
        return {predicate for predicate, values in self.about.get(node, {}).items() if values} & _CONSTRAINTS

    def _one(self, node: str, predicate: str) -> str | None:
        values = self.about.get(node, {}).get(predicate, [])
        return values[0] if len(values) == 1 else None

    def _is_active(self, node: str) -> bool:
        return not (self._one(node, SH.deactivated) or "").startswith(('"true"', '"1"'))

    def _has_other_target(self, node: str) -> bool:
        is_class = {RDFS.Class, OWL.Class} & set(self.about[node].get(RDF.type, ()))
        return bool(is_class or _OTHER_TARGETS & self.about[node].keys())

    def _has_target(self, node: str) -> bool:
        return self._has_other_target(node) or bool(_ROLE_TARGETS.keys() & self.about[node].keys())

    def _list(self, node: str) -> list[str] | None:
        items: list[str] = []
        while node in self.first and node in self.rest and len(items) <= len(self.first):
            items.append(self.first[node])
            node = self.rest[node]
        return items if node == RDF.nil else None

    def _roles(self, path: str | None) -> tuple[Role, ...] | None:
        """The roles of a relation, an inverse relation, or alternatives of these."""
        alternatives = self._one(path, SH.alternativePath) if path else None
        steps = self._list(alternatives) if alternatives else [path] if path else None
        roles = [
            Role(self.inverse[step], Side.OBJECT) if step in self.inverse else Role(step, Side.SUBJECT)
            for step in steps or ()
        ]
        return tuple(roles) if steps is not None and all(role.relation[0] == "<" for role in roles) else None

    def _clue(self, node: str, constraint: str, targets: list[Role]) -> tuple[tuple[Role, ...], int] | None:
        """The paths and the limit, if this constraint of a property shape is a clue for these targets."""
        paths, value = self._roles(self._one(node, SH.path)), self._one(node, constraint)
        if paths is None or value is None:
            return None
        count = "0" if (constraint, value) == (SH["in"], RDF.nil) else constraint == SH.maxCount and text_of([value])[0]
        if not count or not count.isdecimal() or len(count) > 9:
            return None
        fits = list(paths) == targets[:1] == targets if int(count) else not set(paths) & set(targets)
        return (paths, int(count)) if fits else None

    def take_own_shapes(self) -> Iterator[Shape]:
        """Yield the constraints that are clues, and take them out of the graph."""
        for node in self.targeted:
            targets = [
                Role(name, side) for key, side in _ROLE_TARGETS.items() for name in self.about[node].get(key, ())
            ]
            if self.uses[node] or self._has_other_target(node) or any(role.relation[0] != "<" for role in targets):
                continue
            if SH.path in self.about[node]:
                yield from self._take_constraints(node, targets)
                continue
            yield from self._take_literal_guards(node, targets)
            for child in list(self.about[node].get(SH.property, ())):
                if self.uses[child] == 1 and not self._has_target(child):
                    if self._is_active(child):
                        yield from self._take_constraints(child, targets)
                    if not (self._is_active(child) and self._constraints(child)):
                        self.about[node][SH.property].remove(child)

    def _shapes(
        self, node: str, targets: list[Role], clue: tuple[tuple[Role, ...], int], component: str
    ) -> Iterator[Shape]:
        severity = self._one(node, SH.severity) or SH.Violation
        return (Shape(node, target, *clue, severity, component) for target in targets if clue[0])

    def _take_constraints(self, node: str, targets: list[Role]) -> Iterator[Shape]:
        for constraint, component in (
            (SH["in"], SH.InConstraintComponent),
            (SH.maxCount, SH.MaxCountConstraintComponent),
        ):
            if clue := self._clue(node, constraint, targets):
                del self.about[node][constraint]
                yield from self._shapes(node, targets, clue, component)

    def _take_literal_guards(self, node: str, targets: list[Role]) -> Iterator[Shape]:
        options = self._list(self._one(node, SH["or"]) or "") or []
        if len(options) != 2 or self.about.get(options[0]) != {SH.nodeKind: [SH.Literal]}:
            return
        rule = options[1]
        if self.about.get(rule, {}).keys() == {SH.property}:
            rule = self._one(rule, SH.property) or ""
        constraints = self._constraints(rule)
        if len(constraints) == 1 and (clue := self._clue(rule, constraints.pop(), targets)):
            del self.about[node][SH["or"]]
            if self._is_active(rule):
                yield from self._shapes(node, targets, clue, SH.OrConstraintComponent)

    def remaining(self) -> Iterator[tuple[str, str, str]]:
        """The triples of the shapes that still constrain something, and of all that they refer to."""
        # A named shape counts even without a target, as another file may refer to it.
        named = [node for node in self.about if node[0] == "<" and self._is_active(node)]
        pending = [node for node in dict.fromkeys(self.targeted + named) if self._constraints(node)]
        seen = set(pending)
        while pending:
            node = pending.pop()
            links = [(link, part[node]) for link, part in self.parts.items() if node in part]
            links += [(link, value) for link, values in self.about.get(node, {}).items() for value in values]
            for predicate, value in links:
                yield node, predicate, value
                if value not in seen:
                    seen.add(value)
                    pending.append(value)
