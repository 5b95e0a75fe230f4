"""Clues as SHACL Core."""

from collections.abc import Iterable, Iterator, Sequence

from kgpop.shapes.clues import Shape
from kgpop.shapes.evidence import Evidence
from kgpop.shapes.ontology import Ontology
from kgpop.shapes.roles import Role, role_numbers
from kgpop.shapes.terms import digest
from kgpop.shapes.turtle import Prefixes
from kgpop.shapes.vocabulary import OWN, SH

_INTRODUCTION = """\
# Clues mined by kgpop. sh:Violation is a hard clue and sh:Warning a soft one.
# To drop a clue, delete its line or its shape, or add `sh:deactivated true`.
"""
_TARGETS = ("sh:targetSubjectsOf", "sh:targetObjectsOf")


def shapes_document(shapes: Iterable[Shape], ontology: Ontology, evidence: Evidence) -> str:
    relations = evidence.statistics.relations
    prefixes = Prefixes(relations)
    blocks = [*(shape_text(shape, prefixes) for shape in shapes), *class_shapes(ontology, relations, prefixes)]
    return "\n".join([_INTRODUCTION + prefixes.header(), *blocks, "".join(evidence.to_turtle(prefixes))])


def shape_text(shape: Shape, prefixes: Prefixes) -> str:
    constraint = f"sh:maxCount {shape.limit}" if shape.limit else "sh:in ()"
    rule = f"{constraint} ; sh:path {prefixes.paths(shape.paths, '  ')}"
    if shape.component == SH.OrConstraintComponent:
        return _targeted(
            shape.name,
            shape.target,
            shape.severity,
            f"sh:or ( [ sh:nodeKind sh:Literal ] [ sh:property [ {rule} ] ] )",
            prefixes,
        )
    return _targeted(shape.name, shape.target, shape.severity, rule, prefixes, kind="sh:PropertyShape")


def class_shapes(ontology: Ontology, relations: Sequence[str], prefixes: Prefixes) -> Iterator[str]:
    """A role's holder is in no class that the ontology declares disjoint from the role's own."""
    for role in role_numbers(relations) if ontology.disjoint else ():
        if forbidden := sorted(ontology.forbidden_classes(role)):
            name = OWN[f"shape:{digest(role.relation, 8)}:{role.side.name.lower()}-classes"]
            rule = "sh:not " + ", ".join(f"[ sh:class {prefixes.shorten(other)} ]" for other in forbidden)
            message = f'sh:message "the ontology declares its class disjoint from that of the {role.side.name.lower()}"'
            yield _targeted(name, role, SH.Violation, f"{message} ;\n  {rule}", prefixes)


def _targeted(name: str, target: Role, severity: str, rule: str, prefixes: Prefixes, kind: str = "sh:NodeShape") -> str:
    return (
        f"{name} a {kind} ;\n"
        f"  {_TARGETS[target.side]} {prefixes.shorten(target.relation)} ; sh:severity {prefixes.shorten(severity)} ;\n"
        f"  {rule} .\n"
    )
