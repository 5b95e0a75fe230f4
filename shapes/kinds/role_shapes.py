"""The form of SHACL that exclusions and limits share: holders of a role have at most so many values on some paths."""

from collections.abc import Iterator
from dataclasses import dataclass

from kgpop.shapes.kinds.base import Grade
from kgpop.shapes.roles import Role, Side
from kgpop.shapes.shape_graph import ShapeGraph
from kgpop.shapes.terms import digest, literal, local_name, mint, text_of
from kgpop.shapes.turtle import Prefixes
from kgpop.shapes.vocabulary import MINED_SHAPES, RDF, SH

_COMPONENTS = {SH["in"]: SH.InConstraintComponent, SH.maxCount: SH.MaxCountConstraintComponent}


@dataclass(frozen=True)
class RoleShape:
    name: str
    target: Role
    paths: tuple[Role, ...]
    limit: int
    severity: str
    component: str
    """The constraint that SHACL reports. `sh:or` is the form that lets a literal focus node pass."""
    message: str | None = None

    @classmethod
    def mined(cls, target: Role, paths: tuple[Role, ...], limit: int, grade: Grade) -> "RoleShape":
        words = (local_name(target.relation), target.side.name, "limit" if limit else "excludes", grade.name)
        name = mint(f"{MINED_SHAPES.base}{digest(target.relation, 8)}:", "-".join(words).lower())
        plain = SH.MaxCountConstraintComponent if limit else SH.InConstraintComponent
        component = SH.OrConstraintComponent if target.side is Side.OBJECT else plain
        return cls(f"<{name}>", target, paths, limit, grade.severity, component)

    @property
    def grade(self) -> Grade:
        return Grade.from_severity(self.severity)

    def turtle(self, prefixes: Prefixes) -> str:
        constraint = f"sh:maxCount {self.limit}" if self.limit else "sh:in ()"
        rule = f"{constraint} ; sh:path {prefixes.paths(self.paths, '  ')}"
        said = f"sh:message {literal(self.message)} ; " if self.message else ""
        if self.component != SH.OrConstraintComponent:
            return prefixes.shape(self.name, self.target, self.severity, said + rule, "sh:PropertyShape")
        guarded = f"{said}sh:or ( [ sh:nodeKind sh:Literal ] [ sh:property [ {rule} ] ] )"
        return prefixes.shape(self.name, self.target, self.severity, guarded)


def describe(role: Role, other: Role, limit: int) -> str:
    """A clue in a few words. A limit has its own role as `other`."""
    if role != other:
        first, second = sorted((role, other))
        return f"no {first} is {second.with_article}"
    counted = "subject" if role.side else "object"
    return f"each {role} has at most {limit} {counted}{'s' * (limit != 1)}"


@dataclass(frozen=True)
class RoleShapeReader:
    """Takes the limits, or else the exclusions, out of a shapes graph."""

    shapes: ShapeGraph
    limits: bool

    def __iter__(self) -> Iterator[RoleShape]:
        graph = self.shapes
        for node, targets in graph.targeting_roles():
            if SH.path in graph.about[node]:
                yield from self._take_constraints(node, targets)
                continue
            yield from self._take_literal_guard(node, targets)
            for child in list(graph.about[node].get(SH.property, ())):
                if graph.uses[child] == 1 and not graph.has_target(child):
                    if graph.is_active(child):
                        yield from self._take_constraints(child, targets)
                    if not (graph.is_active(child) and graph.constraints(child)):
                        graph.about[node][SH.property].remove(child)

    def _take_constraints(self, node: str, targets: list[Role]) -> Iterator[RoleShape]:
        for constraint, component in _COMPONENTS.items():
            if clue := self._clue(node, constraint, targets):
                del self.shapes.about[node][constraint]
                yield from self._for_each_target(node, targets, *clue, component)

    def _take_literal_guard(self, node: str, targets: list[Role]) -> Iterator[RoleShape]:
        graph = self.shapes
        options = graph.items(graph.one(node, SH["or"]) or "") or []
        if len(options) != 2 or graph.about.get(options[0]) != {SH.nodeKind: [SH.Literal]}:
            return
        rule = options[1]
        if graph.about.get(rule, {}).keys() == {SH.property}:
            rule = graph.one(rule, SH.property) or ""
        constraints = graph.constraints(rule)
        if len(constraints) == 1 and (clue := self._clue(rule, constraints.pop(), targets)):
            del graph.about[node][SH["or"]]
            if graph.is_active(rule):
                yield from self._for_each_target(node, targets, *clue, SH.OrConstraintComponent)

    def _clue(self, node: str, constraint: str, targets: list[Role]) -> tuple[tuple[Role, ...], int] | None:
        """The paths and the limit, if this constraint of a property shape is a clue for these targets."""
        limit = self._limit(node, constraint)
        if limit is None or bool(limit) != self.limits:
            return None
        if (paths := self.shapes.roles(self.shapes.one(node, SH.path))) is None:
            return None
        fits = list(paths) == targets[:1] == targets if limit else not set(paths) & set(targets)
        return (paths, limit) if fits else None

    def _limit(self, node: str, constraint: str) -> int | None:
        value = self.shapes.one(node, constraint)
        if (constraint, value) == (SH["in"], RDF.nil):
            return 0
        count = text_of([value])[0] if value and constraint == SH.maxCount else ""
        return int(count) if count.isdecimal() and len(count) <= 9 else None

    def _for_each_target(
        self, node: str, targets: list[Role], paths: tuple[Role, ...], limit: int, component: str
    ) -> Iterator[RoleShape]:
        severity, message = self.shapes.one(node, SH.severity) or SH.Violation, self.shapes.message(node)
        return (RoleShape(node, target, paths, limit, severity, component, message) for target in targets if paths)
