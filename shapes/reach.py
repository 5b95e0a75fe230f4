"""The part of a graph that some SHACL can look at."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from kgpop.shapes.roles import Fact, Role, Side
from kgpop.shapes.shape_graph import ROLE_TARGETS, ShapeGraph
from kgpop.shapes.vocabulary import RDF, RDFS, SH

_COMPARISONS = (SH.equals, SH.disjoint, SH.lessThan, SH.lessThanOrEquals)
_NESTING = (SH.node, SH.property, SH.qualifiedValueShape, SH["not"])
_LISTS = (SH["and"], SH["or"], SH.xone)
_DEEPEST = 20
TYPING, SUBCLASSING = Role(RDF.type, Side.SUBJECT), Role(RDFS.subClassOf, Side.SUBJECT)


@dataclass(frozen=True)
class Wanted:
    """Which of a node's triples."""

    roles: Collection[Role]
    is_outgoing: bool = False
    """Whether also all of which it is the subject."""
    targets: Collection[Role] = ()
    """Of these roles, one triple is enough."""

    def __contains__(self, role: Role) -> bool:
        return role in self.roles or (self.is_outgoing and role.side is Side.SUBJECT)


Source = Callable[[Collection[str], Wanted], Iterable[Fact]]


def both(one: Source, other: Source) -> Source:
    return lambda nodes, wanted: [*one(nodes, wanted), *other(nodes, wanted)]


class Index:
    """A source for some triples in memory."""

    def __init__(self, triples: Iterable[Fact]) -> None:
        self._at: dict[str, dict[Role, list[Fact]]] = defaultdict(lambda: defaultdict(list))
        for triple in triples:
            for side in Side:
                self._at[triple.end(side)][Role(triple.relation, side)].append(triple)

    def __call__(self, nodes: Collection[str], wanted: Wanted) -> list[Fact]:
        held = (one for node in nodes if node in self._at for one in self._at[node].items())
        return [triple for role, own in held if role in wanted or role in wanted.targets for triple in own]


@dataclass
class Reach:
    steps: set[Role] = field(default_factory=set)
    targets: set[Role] = field(default_factory=lambda: {TYPING})
    depth: float = 0
    """The most steps from a focus node that a verdict looks along."""
    reads_classes: bool = False
    is_closed: bool = False
    has_query: bool = False
    has_far_results: bool = False
    """Whether a property shape within another can report a node that is no target."""

    @property
    def is_free(self) -> bool:
        """Whether a result cannot be worked out from its focus node's surroundings."""
        return self.has_query or self.has_far_results

    @classmethod
    def of(cls, shapes: pl.DataFrame) -> "Reach":
        graph, reach = ShapeGraph(shapes), cls()
        depths: dict[str, float] = {}
        for node in graph.targeted:
            reach.depth = max(reach.depth, reach._follow_shape(graph, node, depths))
            about = graph.about[node]
            reach.targets |= {Role(name, side) for key, side in ROLE_TARGETS.items() for name in about.get(key, ())}
        return reach

    def _follow_shape(self, graph: ShapeGraph, node: str, depths: dict[str, float], level: int = 0) -> float:
        if node in depths:
            return depths[node]
        depths[node], about = math.inf, graph.about.get(node, {})  # as it stays for a shape that refers to itself
        is_closed = graph.is_set(node, SH.closed)
        self.is_closed |= is_closed
        self.has_query |= SH.sparql in about or level > _DEEPEST
        self.has_far_results |= SH.path in about and SH.property in about
        self.reads_classes |= SH["class"] in about
        compared = [Role(name, Side.SUBJECT) for key in _COMPARISONS for name in about.get(key, ())]
        self.steps.update(compared)
        children = [child for key in _NESTING for child in about.get(key, ())]
        children += [child for key in _LISTS for head in about.get(key, ()) for child in graph.items(head) or ()]
        below = [self._follow_shape(graph, child, depths, level + 1) for child in children if level <= _DEEPEST]
        own = sum(self._follow_path(graph, path, Side.SUBJECT) for path in about.get(SH.path, ()))
        depths[node] = max(own + max([is_closed, *below]), bool(compared))
        return depths[node]

    def _follow_path(self, graph: ShapeGraph, path: str, side: Side, level: int = 0) -> float:
        def follow(inner: str, way: Side = side) -> float:
            return self._follow_path(graph, inner, way, level + 1)

        self.has_query |= level > _DEEPEST
        if path[0] == "<" or level > _DEEPEST:
            self.steps.add(Role(path, side))
            return 1
        if path in graph.inverse:
            return follow(graph.inverse[path], side.opposite)
        if sequence := graph.items(path):
            return sum(map(follow, sequence))
        if alternatives := graph.one(path, SH.alternativePath):
            return max(map(follow, graph.items(alternatives) or ()), default=0)
        if optional := graph.one(path, SH.zeroOrOnePath):
            return follow(optional)
        repeated = graph.one(path, SH.zeroOrMorePath) or graph.one(path, SH.oneOrMorePath)
        return follow(repeated) + math.inf if repeated else 0

    @cached_property
    def relations(self) -> list[str] | None:
        """None for all of them."""
        named = sorted({role.relation for role in (*self.steps, *self.targets, SUBCLASSING) if role.relation[0] == "<"})
        return None if self.has_query or self.is_closed else named

    def around(self, foci: Collection[str], source: Source) -> set[Fact]:
        """The triples that the verdicts on these nodes rest on."""
        found = set(source(foci, Wanted([TYPING], targets=self.targets - self.steps)))
        found |= set(source(foci, Wanted(self.targets & self.steps)))
        seen, followed = _walk(foci, Wanted(self.steps, self.is_closed), self.depth, source)
        found |= followed
        if self.reads_classes:
            found.update(source(seen - set(foci), Wanted([TYPING])))
        classes = {triple.object for triple in found if triple.relation == RDF.type}

        def named(nodes: Collection[str], wanted: Wanted) -> list[Fact]:
            return [one for one in source([node for node in nodes if node[0] == "<"], wanted) if one.object[0] == "<"]

        return found | _walk(classes, Wanted([SUBCLASSING]), math.inf, named)[1]

    def affected(self, triples: Iterable[Fact], source: Source) -> set[str]:
        """The nodes whose verdicts can rest on the triples."""
        wanted, back = Wanted(self.steps, self.is_closed), Wanted({step.inverse for step in self.steps})
        ends = [(Role(triple.relation, side), triple.end(side)) for triple in triples for side in Side]
        stepping = {node for role, node in ends if role in wanted}
        typed = {node for role, node in ends if role == TYPING and self.reads_classes}
        targeted = {node for role, node in ends if role in self.targets}
        return targeted | _walk(stepping, back, self.depth - 1, source)[0] | _walk(typed, back, self.depth, source)[0]


def _walk(start: Collection[str], wanted: Wanted, depth: float, source: Source) -> tuple[set[str], set[Fact]]:
    """The nodes within so many steps, and the wanted triples on the way."""
    seen, front, found = set(start), set(start), set[Fact]()
    while front and depth > 0:
        triples = set(source(front, wanted))
        steps = ((triple, side) for triple in triples for side in Side if triple.end(side) in front)
        front = {one.end(side.opposite) for one, side in steps if Role(one.relation, side) in wanted.roles} - seen
        seen, found, depth = seen | front, found | triples, depth - 1
    return seen, found
