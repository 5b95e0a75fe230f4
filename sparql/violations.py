"""Exclusions and limits, evaluated in the store."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import polars as pl

from kgpop.shapes.kinds.role_shapes import RoleShape, describe
from kgpop.shapes.report import RESULT
from kgpop.shapes.roles import Role, role_numbers
from kgpop.shapes.terms import frame
from kgpop.shapes.turtle import Prefixes
from kgpop.shapes.vocabulary import SH
from kgpop.sparql.graph import Graph
from kgpop.sparql.mining import MOST_RELATIONS
from kgpop.sparql.sets import co_occurrence, numbered_relations
from kgpop.threads import in_parallel


def violations(graph: Graph, shapes: Sequence[RoleShape]) -> pl.DataFrame:
    """The results that SHACL defines for the shapes."""
    jobs: dict[tuple[str, ...], list[tuple[RoleShape, Role]]] = defaultdict(list)
    for shape, path in _possible_pairs(graph, [shape for shape in shapes if not shape.limit]):
        options = ["of_objects"] * shape.target.side + ["inverse"] * path.side
        jobs["excluded_values", *options].append((shape, path))
    for shape in shapes:
        if shape.limit:
            jobs["excess_values", shape.target.side.name.lower()].append((shape, shape.target))
    found = pl.concat([frame([], RESULT), *in_parallel(lambda job: _results(graph, job[0], job[1:], jobs[job]), jobs)])
    guarded = pl.col("component") == SH.OrConstraintComponent
    value = pl.when(guarded).then("focus").when(component=SH.InConstraintComponent).then("value")
    found = found.filter(~(guarded & pl.col("focus").str.starts_with('"'))).with_columns(value=value)
    return found.sort("message").unique([name for name in RESULT if name != "message"], keep="first")


def _possible_pairs(graph: Graph, shapes: Sequence[RoleShape]) -> list[tuple[RoleShape, Role]]:
    """The clues whose roles share a node at all. One scan tells, and few clues are left to query."""
    relations = sorted({role.relation for shape in shapes for role in (shape.target, *shape.paths)})
    if not 0 < len(relations) <= MOST_RELATIONS:
        return [(shape, path) for shape in shapes for path in shape.paths]
    number, roles = role_numbers(relations), 2 * len(relations)
    both = co_occurrence(graph, "role_sets", numbered_relations(relations), roles)
    overlap = both[:roles, :roles] + both[roles + 1 : -1, roles + 1 : -1]  # SHACL does not set literals apart
    meets = [set(row.tolist()) for row in np.split(overlap.indices, overlap.indptr[1:-1])]
    return [(shape, path) for shape in shapes for path in shape.paths if number[path] in meets[number[shape.target]]]


def _results(graph: Graph, query: str, options: Sequence[str], clues: list[tuple[RoleShape, Role]]) -> pl.DataFrame:
    asked = [(shape.target.relation, path.relation, str(shape.limit)) for shape, path in clues]
    rows = graph.select(query, frame(asked, ("target", "relation", "limit")), options)
    prefixes, broken = Prefixes([]), rows["key"].unique().sort()
    described = [
        (
            None if shape.component == SH.OrConstraintComponent else prefixes.paths(shape.paths),
            *(shape.severity, shape.name, shape.component, shape.message or describe(shape.target, path, shape.limit)),
        )
        for shape, path in (clues[key] for key in broken)
    ]
    details = frame(described, ("path", "severity", "shape", "component", "message")).with_columns(key=broken)
    return pl.concat([frame([], ("value",)), rows], how="diagonal").join(details, on="key").select(RESULT)
