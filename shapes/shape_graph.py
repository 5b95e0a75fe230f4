"""The triples of a shapes file, from which each kind of clue takes its own constraints."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import polars as pl

from kgpop.errors import InputError
from kgpop.shapes.roles import Role, Side
from kgpop.shapes.terms import local_name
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


class ShapeGraph:
    """`about[node][predicate]` lists the values. A constraint is taken by deleting it there."""

    def __init__(self, triples: pl.DataFrame, file: str, *, may_be_empty: bool) -> None:
        used = [predicate for predicate in triples["predicate"].unique().sort() if predicate in SH]
        if unknown := [f"sh:{local_name(predicate)}" for predicate in used if predicate not in _SUPPORTED]:
            raise InputError(f"{file}: {', '.join(unknown)} is not SHACL Core, so kgpop cannot enforce it")
        if not (used or may_be_empty):
            raise InputError(f"{file}: there are no SHACL shapes in it")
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
        shapes = [node for node in self.about if self.constraints(node) and self.is_active(node)]
        self.targeted = [node for node in shapes if self.has_target(node)]
        self.idle = sum(not (self.uses[node] or self.has_target(node)) for node in shapes)

    def constraints(self, node: str) -> set[str]:
        return {predicate for predicate, values in self.about.get(node, {}).items() if values} & _CONSTRAINTS

    def one(self, node: str, predicate: str) -> str | None:
        values = self.about.get(node, {}).get(predicate, [])
        return values[0] if len(values) == 1 else None

    def is_active(self, node: str) -> bool:
        return not (self.one(node, SH.deactivated) or "").startswith(('"true"', '"1"'))

    def _has_other_target(self, node: str) -> bool:
        is_class = {RDFS.Class, OWL.Class} & set(self.about[node].get(RDF.type, ()))
        return bool(is_class or _OTHER_TARGETS & self.about[node].keys())

    def has_target(self, node: str) -> bool:
        return self._has_other_target(node) or bool(_ROLE_TARGETS.keys() & self.about[node].keys())

    def items(self, node: str) -> list[str] | None:
        items: list[str] = []
        while node in self.first and node in self.rest and len(items) <= len(self.first):
            items.append(self.first[node])
            node = self.rest[node]
        return items if node == RDF.nil else None

    def roles(self, path: str | None) -> tuple[Role, ...] | None:
        """The roles of a relation, an inverse relation, or alternatives of these."""
        alternatives = self.one(path, SH.alternativePath) if path else None
        steps = self.items(alternatives) if alternatives else [path] if path else None
        roles = [
            Role(self.inverse[step], Side.OBJECT) if step in self.inverse else Role(step, Side.SUBJECT)
            for step in steps or ()
        ]
        return tuple(roles) if steps is not None and all(role.relation[0] == "<" for role in roles) else None

    def targeting_roles(self) -> Iterator[tuple[str, list[Role]]]:
        """The shapes that nothing else refers to and whose targets are all roles, with those roles."""
        for node in self.targeted:
            about = self.about[node]
            targets = [Role(name, side) for key, side in _ROLE_TARGETS.items() for name in about.get(key, ())]
            if not (
                self.uses[node] or self._has_other_target(node) or any(role.relation[0] != "<" for role in targets)
            ):
                yield node, targets

    def remaining(self) -> Iterator[tuple[str, str, str]]:
        """The triples of the shapes that still constrain something, and of all that they refer to."""
        # A named shape counts even without a target, as another file may refer to it.
        named = [node for node in self.about if node[0] == "<" and self.is_active(node)]
        pending = [node for node in dict.fromkeys(self.targeted + named) if self.constraints(node)]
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
