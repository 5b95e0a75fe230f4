"""kgpop's own kinds of shape, evaluated in the store."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from kgpop.shapes.clues import Shape, describe
from kgpop.shapes.report import RESULT
from kgpop.shapes.roles import Role, Side, role_numbers
from kgpop.shapes.terms import frame
from kgpop.shapes.turtle import Prefixes
from kgpop.shapes.vocabulary import SH
from kgpop.sparql.graph import Graph, in_parallel
from kgpop.sparql.mining import MOST_RELATIONS
from kgpop.sparql.sets import co_occurrence, numbered_relations


def violations(graph: Graph, shapes: Sequence[Shape]) -> pl.DataFrame:
    """The results that SHACL defines for the shapes."""
    limits = [(shape, shape.target) for shape in shapes if shape.limit]
    pairs = _possible_pairs(graph, [shape for shape in shapes if not shape.limit])
    jobs = [("excess_values", [side.name.lower()], [clue for clue in limits if clue[1].side is side]) for side in Side]
    for target in Side:
        for side in Side:
            clues = [(shape, path) for shape, path in pairs if (shape.target.side, path.side) == (target, side)]
            jobs.append(("excluded_values", ["of_objects"] * target + ["inverse"] * side, clues))
    found = pl.concat(
        [frame([], RESULT), *in_parallel(lambda job: _results(graph, *job), [job for job in jobs if job[2]])]
    )
    guarded = pl.col("component") == SH.OrConstraintComponent
    value = pl.when(guarded).then("focus").when(component=SH.InConstraintComponent).then("value")
    found = found.filter(~(guarded & pl.col("focus").str.starts_with('"'))).with_columns(value=value)
    return found.sort("message").unique([name for name in RESULT if name != "message"], keep="first")


def _possible_pairs(graph: Graph, shapes: Sequence[Shape]) -> list[tuple[Shape, Role]]:
    """One scan shows which roles share a node at all. Nearly all clues need no query of their own."""
    relations = sorted({role.relation for shape in shapes for role in (shape.target, *shape.paths)})
    if not 0 < len(relations) <= MOST_RELATIONS:
        return [(shape, path) for shape in shapes for path in shape.paths]
    number, roles = role_numbers(relations), 2 * len(relations)
    both = co_occurrence(graph, "role_sets", numbered_relations(relations), roles)
    overlap = both[:roles, :roles] + both[roles + 1 : -1, roles + 1 : -1]  # SHACL does not set literals apart
    meets = [set(row.tolist()) for row in np.split(overlap.indices, overlap.indptr[1:-1])]
    return [(shape, path) for shape in shapes for path in shape.paths if number[path] in meets[number[shape.target]]]


def _results(graph: Graph, query: str, options: list[str], clues: list[tuple[Shape, Role]]) -> pl.DataFrame:
    asked = [(shape.target.relation, path.relation, str(shape.limit)) for shape, path in clues]
    rows = graph.select(query, frame(asked, ("target", "relation", "limit")), options)
    prefixes, broken = Prefixes([]), rows["key"].unique().sort()
    described = [
        (
            None if shape.component == SH.OrConstraintComponent else prefixes.paths(shape.paths),
            *(shape.severity, shape.name, shape.component, describe(shape.target, path, shape.limit)),
        )
        for shape, path in (clues[key] for key in broken)
    ]
    details = frame(described, ("path", "severity", "shape", "component", "message")).with_columns(key=broken)
    return pl.concat([frame([], ("value",)), rows], how="diagonal").join(details, on="key").select(RESULT)
