"""Hold accepted triples to the SHACL that is not a clue, by pySHACL on the nodes that they affect."""

from collections.abc import Callable
from functools import cached_property, partial

import polars as pl

from kgpop.shapes.external import Reach, run_pyshacl
from kgpop.shapes.report import RESULT
from kgpop.shapes.rewriting import as_stored
from kgpop.shapes.terms import TRIPLE, frame
from kgpop.shapes.vocabulary import OWN, RDF, RDFS, SH
from kgpop.sparql.graph import Graph
from kgpop.sparql.lookups import entity_roles, joined_triples, role_values

_IDENTITY = ("focus", "path", "value", "shape", "component")
# A node that breaks one of these already gives the same result however many values it gets.
_COUNTING = (SH.MaxCountConstraintComponent, SH.QualifiedMaxCountConstraintComponent)
_Check = Callable[[pl.DataFrame], pl.DataFrame]


class ShaclCheck:
    def __init__(self, graph: Graph, shapes: pl.DataFrame) -> None:
        self._graph, self._shapes, self._reach = graph, shapes, Reach.of(shapes)
        self._validate = partial(run_pyshacl, shapes, values_only=graph.rewrites_literals)
        self._warned = frame([], RESULT)

    def breaches(self, new: pl.DataFrame, also: pl.DataFrame) -> pl.DataFrame:
        """Results that `new` would add to the graph and `also`, each with the `row` of a triple to blame.

        Where triples break a shape only together, the one of least `weight` is blamed. It may take several
        calls to learn of all results, and one of less than sh:Violation is given only once.
        """
        if self._reach.relations is not None:
            new = new.filter(pl.col("predicate").is_in(self._reach.relations))
        if new.is_empty():
            return pl.DataFrame()
        new, data = new.sort("weight", "row", descending=[True, False]), self._graph.as_written(self._data(new))
        # The graph holds the new triples already when they are checked once more after a write.
        is_new = pl.struct(TRIPLE).is_in(as_stored(new).select(pl.struct(TRIPLE)).to_series().implode())
        data = pl.concat([data.filter(~as_stored(data).select(is_new).to_series()), also])
        new = as_stored(new) if self._graph.rewrites_literals else new
        check = partial(self._added, self._validate(data), data)
        if (added := check(new)).is_empty():
            return pl.DataFrame()
        blamed = _named_by(added, new)
        if blamed.is_empty():
            blamed = self._making_targets(added, new, check)
        if blamed.is_empty():
            blamed = _first_to_break(added, new, check)
        self._warned = pl.concat([self._warned, blamed.filter(pl.col("severity") != SH.Violation).select(RESULT)])
        return blamed.select("row", *RESULT).sort(pl.all())

    def _added(self, before: pl.DataFrame, data: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
        after = self._validate(pl.concat([data, new.select(TRIPLE)]))
        counted = after.filter(pl.col("component").is_in(_COUNTING))
        worse = counted.join(_ends(new), left_on=["focus", "path"], right_on=["focus", "step"], how="semi")
        added = pl.concat([after.join(before, on=_IDENTITY, how="anti", nulls_equal=True), worse]).unique()
        return added.join(self._warned, on=_IDENTITY, how="anti", nulls_equal=True)

    def _making_targets(self, added: pl.DataFrame, new: pl.DataFrame, check: _Check) -> pl.DataFrame:
        """Triples that make a node a shape's target, and so bring a result about on their own."""
        targets = self._shapes.filter(
            pl.col("predicate").is_in([SH.targetSubjectsOf, SH.targetObjectsOf, SH.targetClass])
        )
        steps = targets.select(pl.when(predicate=SH.targetObjectsOf).then(_inverse("object")).otherwise("object"))
        step = pl.when(step=RDF.type).then("end").otherwise("step")
        suspects = _ends(new).filter(step.is_in(steps.to_series().implode())).join(added, on="focus", how="semi")
        guilty = [added.clear().with_columns(row=pl.lit(None, pl.Int64))]
        for turn in suspects.with_columns(target=step).partition_by("target"):
            alone = check(new.join(turn, on="row", how="semi")).join(added, on=_IDENTITY, how="semi", nulls_equal=True)
            lightest = turn.sort("weight", "row", descending=[False, True]).unique("focus", keep="first")
            guilty.append(alone.join(lightest.select("focus", "row"), on="focus"))
        return pl.concat(guilty)

    def _data(self, new: pl.DataFrame) -> pl.DataFrame:
        """The triples that the verdicts on the new triples' nodes rest on."""
        if self._reach.steps is None or new["predicate"].is_in([RDF.type, RDFS.subClassOf]).any():
            return self._everything
        nodes = pl.concat([new["subject"], new["object"]]).unique()
        roles = entity_roles(self._graph, nodes).filter(pl.col("relation").is_in(self._reach.relations or []))
        roles = roles.with_columns(entity=nodes.gather(roles["key"]))
        followed = pl.Series(
            [role in self._reach.steps for role in roles.select("relation", "side").rows()], dtype=pl.Boolean
        )
        near = role_values(self._graph, roles.filter(followed)).select(TRIPLE)
        ends = pl.concat([near["subject"], near["object"]]).unique()
        if ends.str.starts_with("_:").any():  # a query cannot ask about a blank node
            return self._everything
        typed = (
            ends.filter(ends.str.starts_with("<")).to_frame("entity").with_columns(relation=pl.lit(RDF.type), side=0)
        )
        # A role that only makes its holder a target needs one triple, not all that a hub has.
        someone = pl.lit(OWN.someone)
        targeted = roles.filter(~followed).select(
            subject=pl.when(side=0).then("entity").otherwise(someone),
            predicate="relation",
            object=pl.when(side=0).then(someone).otherwise("entity"),
        )
        classes = (role_values(self._graph, typed).select(TRIPLE), joined_triples(self._graph, [RDFS.subClassOf]))
        return pl.concat([near, targeted, *classes]).unique()

    @cached_property
    def _everything(self) -> pl.DataFrame:
        return joined_triples(self._graph, self._reach.relations)


def _inverse(column: str) -> pl.Expr:
    return pl.format("[ sh:inversePath {} ]", column)


def _ends(new: pl.DataFrame) -> pl.DataFrame:
    """Each triple as a `step` from a `focus` node to an `end`, once in each direction."""
    forward = new.select("row", "weight", focus="subject", step="predicate", end="object")
    return pl.concat([forward, new.select("row", "weight", focus="object", step=_inverse("predicate"), end="subject")])


def _named_by(added: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """Results whose focus node, path and value are those of a new triple."""
    named = pl.col("value").is_null() | (pl.col("end") == pl.col("value"))
    too_few = pl.col("component").is_in([SH.MinCountConstraintComponent, SH.HasValueConstraintComponent])
    suspects = added.with_row_index("result").join(_ends(new), left_on=["focus", "path"], right_on=["focus", "step"])
    return (
        suspects.filter(named & ~too_few).sort("weight", "row", descending=[False, True]).unique("result", keep="first")
    )


def _first_to_break(added: pl.DataFrame, new: pl.DataFrame, check: _Check) -> pl.DataFrame:
    """By bisection, a triple that breaks a shape when it joins all heavier ones."""
    fine, broken = 0, len(new)
    while broken - fine > 1:
        middle = (fine + broken) // 2
        found = check(new.head(middle)).join(added, on=_IDENTITY, how="semi", nulls_equal=True)
        fine, broken, added = (fine, middle, found) if len(found) else (middle, broken, added)
    return added.with_columns(row=pl.lit(new["row"][broken - 1], pl.Int64))
