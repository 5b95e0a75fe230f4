"""The triples of a shapes file, from which each kind of clue takes its own constraints."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import polars as pl

from kgpop.shapes.roles import Role, Side
from kgpop.shapes.shacl_terms import CONSTRAINTS
from kgpop.shapes.terms import text_of
from kgpop.shapes.vocabulary import KGP, MINED_SHAPES, OWL, RDF, RDFS, SH

ROLE_TARGETS = {SH.targetSubjectsOf: Side.SUBJECT, SH.targetObjectsOf: Side.OBJECT}
_OTHER_TARGETS = {SH.targetClass, SH.targetNode}
_PLAIN = re.compile(r'"(@en[\w-]*)?$')
_DEEPEST = 8
_PATH_PARTS = (RDF.first, RDF.rest, SH.inversePath)


class ShapeGraph:
    """`about[node][predicate]` lists the values. A constraint is taken by deleting it there."""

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
        shapes = [
            node for node in self.about if (self.constraints(node) or self.one(node, KGP.clue)) and self.is_active(node)
        ]
        self.targeted = [node for node in shapes if self.has_target(node)]
        self.idle = sum(not (self.uses[node] or self.has_target(node) or node in MINED_SHAPES) for node in shapes)

    def constraints(self, node: str) -> set[str]:
        return {predicate for predicate, values in self.about.get(node, {}).items() if values} & CONSTRAINTS

    def one(self, node: str, predicate: str) -> str | None:
        values = self.about.get(node, {}).get(predicate, [])
        return values[0] if len(values) == 1 else None

    def message(self, node: str) -> str | None:
        """In English or no language, if there is a choice."""
        messages = sorted(self.about.get(node, {}).get(SH.message, ()))
        return (
            min(zip((not _PLAIN.search(one) for one in messages), text_of(messages), strict=True))[1]
            if messages
            else None
        )

    def outline(self, node: str, skipping: Collection[str] = (), depth: int = 0) -> object:
        """The same for two nodes that say the same, whatever their blank nodes are called."""
        if (depth and node[0] != "_") or depth > _DEEPEST:
            return node
        if items := self.items(node):
            return tuple(self.outline(item, (), depth + 1) for item in items)
        links = [(link, value) for link, values in self.about.get(node, {}).items() for value in values]
        links += [(SH.inversePath, self.inverse[node])] if node in self.inverse else []
        return frozenset((link, self.outline(value, (), depth + 1)) for link, value in links if link not in skipping)

    def is_active(self, node: str) -> bool:
        return not self.is_set(node, SH.deactivated)

    def is_set(self, node: str, predicate: str) -> bool:
        return (self.one(node, predicate) or "").startswith(('"true"', '"1"'))

    def _has_other_target(self, node: str) -> bool:
        is_class = {RDFS.Class, OWL.Class} & set(self.about[node].get(RDF.type, ()))
        return bool(is_class or _OTHER_TARGETS & self.about[node].keys())

    def has_target(self, node: str) -> bool:
        return self._has_other_target(node) or bool(ROLE_TARGETS.keys() & self.about[node].keys())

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
            targets = [Role(name, side) for key, side in ROLE_TARGETS.items() for name in about.get(key, ())]
            if not (
                self.uses[node] or self._has_other_target(node) or any(role.relation[0] != "<" for role in targets)
            ):
                yield node, targets

    def remaining(self) -> Iterator[tuple[str, str, str]]:
        """The triples of the shapes that still constrain something, and of all that they refer to."""
        # A named shape counts even without a target, as another file may refer to it.
        named = [node for node in self.about if node[0] == "<" and node not in MINED_SHAPES and self.is_active(node)]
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


@dataclass(frozen=True)
class Shape:
    """A node of a shapes graph. Asking for a part that it lacks is a LookupError or a ValueError."""

    graph: ShapeGraph
    node: str

    def nodes(self, predicate: str) -> list[str]:
        return self.graph.about.get(self.node, {}).get(predicate, [])

    def __getitem__(self, predicate: str) -> "Shape":
        (node,) = self.nodes(predicate)
        return Shape(self.graph, node)

    @property
    def terms(self) -> tuple[str, ...]:
        """Its items, if it is a list."""
        return tuple(self.graph.items(self.node) or ())

    @property
    def items(self) -> list["Shape"]:
        return [Shape(self.graph, node) for node in self.terms]

    @property
    def text(self) -> str:
        return text_of([self.node])[0]

    @property
    def roles(self) -> tuple[Role, ...]:
        if not (roles := self.graph.roles(self.node)):
            raise ValueError
        return roles

    @property
    def first_role(self) -> Role:
        """Among its targets. A class stands for its members' role."""
        targets = [Role(name, side) for key, side in ROLE_TARGETS.items() for name in self.nodes(key)]
        return targets[0] if targets else Role(self[SH.targetClass].node, Side.SUBJECT)
