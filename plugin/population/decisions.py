"""The table of decisions: one row for each distinct candidate, with its reason."""

import numpy as np
import polars as pl

from kgpop.arrays import Ints, Mask
from kgpop.population.context import Context
from kgpop.population.judging import Verdicts
from kgpop.population.wording import role_phrase
from kgpop.shapes.clues import Grade, Shape, describe, listing_order
from kgpop.shapes.report import RESULT
from kgpop.shapes.roles import Role
from kgpop.shapes.terms import NAME, TRIPLE, literal, local_name
from kgpop.shapes.vocabulary import KGP, SH
from kgpop.sparql.lookups import role_values

COLUMNS = (*TRIPLE, "decision", "confidence", "weight", "reason", "clue", "lost_to", "links")
_SPELLED = pl.concat_str(TRIPLE, separator=" ")


def decision_table(context: Context, verdicts: Verdicts, min_confidence: float) -> pl.DataFrame:
    """The decisions of the judged candidates, with the columns of their SHACL results too."""
    assessment, choice, losses = verdicts.assessment, verdicts.choice, verdicts.choice.losses
    accepted, rejected = verdicts.accepted, ~verdicts.accepted & ~verdicts.known
    lost = rejected & ~verdicts.wrong & (losses.role >= 0)
    table = context.encoding.decode(verdicts.triples).with_columns(
        decision=pl.Series(["rejected", "accepted", "known"]).gather(accepted + 2 * verdicts.known),
        confidence=assessment.confidence,
        weight=assessment.weight.round(9),
        remark=assessment.remark,
        role=np.where(lost, losses.role, -1),
        rival_role=losses.rival_role,
        row=np.arange(len(lost)),
    )
    table = table.join(_clues(context, table), on=["role", "rival_role"], how="left", maintain_order="left")
    breaches = verdicts.breaches.sort(pl.col("severity") != SH.Violation, maintain_order=True).unique(
        "row", keep="first"
    )
    table = table.join(
        breaches.rename(lambda name: name if name == "row" else f"other_{name}"),
        on="row",
        how="left",
        maintain_order="left",
    )
    winner = np.where(lost, losses.winner, -1)
    itself = winner == np.arange(len(winner))
    beaten_by = table.select(_SPELLED.gather(pl.Series(np.where(itself, -1, winner)).replace(-1, None))).to_series()
    table = table.with_columns(lost_to=beaten_by.fill_null(_facts_lost_to(context, verdicts, lost & (winner < 0))))

    low = assessment.confidence < min_confidence
    forbidden = pl.col("other_severity") == SH.Violation
    cases: list[tuple[Mask | pl.Expr, str | pl.Expr | None]] = [
        (verdicts.known, "the graph already holds it"),
        (verdicts.right, "labelled right"),
        (verdicts.wrong, "labelled wrong"),
        (accepted, "it breaks no hard clue" if not (accepted & (losses.role >= 0)).any() else "it is in the best set"),
        (choice.undecided, pl.format("undecided: it nearly ties with a rival, and {}", "clue")),
        (forbidden, pl.format("it breaks a shape: {}", "other_message")),
        (~assessment.admitted, None),
        (itself, pl.format("its subject is also its object, and {}", "clue")),
        (lost & (winner < 0), pl.col("against_fact")),
        (low, f"its confidence is below {min_confidence:g}"),
        (lost & choice.undecided[winner], pl.format("it lost to an undecided rival, as {}", "clue")),
        (lost, pl.format("it lost to a better set of candidates, as {}", "clue")),
    ]
    verdict = pl.lit("it is not in the best consistent set that was found")
    for applies, text in reversed(cases):
        condition = applies if isinstance(applies, pl.Expr) else pl.lit(pl.Series(applies))
        verdict = (
            pl.when(condition).then(text if isinstance(text, pl.Expr) else pl.lit(text, pl.String)).otherwise(verdict)
        )
    warning = pl.when(~forbidden).then(pl.format("a soft shape counts against it: {}", "other_message"))
    settled = verdicts.known | verdicts.right | verdicts.wrong | lost & (winner < 0)
    remark = pl.when(pl.Series(~settled)).then("remark")
    table = table.with_columns(reason=pl.concat_str(verdict, remark, warning, separator="; ", ignore_nulls=True))
    return _with_results(table, forbidden.fill_null(False))


def _clues(context: Context, table: pl.DataFrame) -> pl.DataFrame:
    """Words and a shape for each clue that rejected something."""
    relations, clues = context.encoding.relations.to_list(), context.clues
    given = context.rules.shapes.own if context.rules.shapes else []
    by_target: dict[Role, list[Shape]] = {}
    for shape in given:
        by_target.setdefault(shape.target, []).append(shape)
    rows = []
    for a, b in table.filter(pl.col("role") >= 0).select("role", "rival_role").unique().rows():
        role, rival = Role.from_number(a, relations), Role.from_number(b, relations)
        limit = int(clues.limits[Grade.HARD][a]) if a == b else 0
        grade = Grade.HARD if limit else Grade(clues.exclusions[a, b])
        target, path = (
            (role, rival)
            if listing_order(a, len(clues.exclusions)) <= listing_order(b, len(clues.exclusions))
            else (rival, role)
        )
        stated = (
            shape
            for one, other in ((target, path), (path, target))
            for shape in by_target.get(one, ())
            if other in shape.paths and Grade.from_severity(shape.severity) == grade
        )
        shape = next(stated, Shape.mined(target, (path,), limit, grade))
        clue, side, name = describe(role, rival, limit), role.side.name.lower(), local_name(role.relation)
        in_graph = f"its {side} is {role_phrase(rival)} in the graph, and {side}s of {name} never are"
        against_fact = f"the graph already gives its {side} a value, and {clue}" if limit else in_graph
        rows.append((a, b, clue, against_fact, shape.name, shape.component, shape.severity))
    texts = dict.fromkeys(("clue", "against_fact", "shape", "component", "severity"), pl.String)
    return pl.DataFrame(rows, {"role": pl.Int64, "rival_role": pl.Int64, **texts}, orient="row")


def _facts_lost_to(context: Context, verdicts: Verdicts, lost: Mask) -> pl.Series:
    """For each marked candidate, a triple of the graph, or one labelled right, that holds the rival role."""
    encoding, triples, losses = context.encoding, verdicts.triples, verdicts.choice.losses

    def holdings(entity: Ints, role: Ints) -> pl.DataFrame:
        return pl.DataFrame(
            {
                "entity": encoding.nodes.gather(entity),
                "relation": encoding.relations.gather(role // 2),
                "side": role % 2,
            }
        )

    wanted = holdings(np.where(losses.role % 2, triples.object, triples.subject)[lost], losses.rival_role[lost])
    asked = wanted.unique()
    rows = role_values(context.graph, asked)
    in_graph = asked[rows["key"]].with_columns(rows.select(fact=_SPELLED))
    vouched = triples[verdicts.right & ~verdicts.known]
    held = vouched.holdings
    labelled = holdings(held.entity[held.holding], held.role[held.holding]).with_columns(
        encoding.decode(vouched[held.triple]).select(fact=_SPELLED)
    )
    facts = pl.concat([in_graph, labelled]).group_by(asked.columns).agg(pl.min("fact"))
    found = wanted.join(facts, on=asked.columns, how="left", maintain_order="left")["fact"]
    return found.gather(pl.Series(np.where(lost, lost.cumsum() - 1, -1)).replace(-1, None))


def _with_results(table: pl.DataFrame, forbidden: pl.Expr) -> pl.DataFrame:
    at_object = (pl.col("role") >= 0) & (pl.col("role") % 2 == 1)
    own = {
        "focus": pl.when(at_object).then("object").otherwise("subject"),
        "path": pl.when(at_object).then(pl.format("[ sh:inversePath {} ]", "predicate")).otherwise("predicate"),
        "value": pl.when(at_object).then("subject").otherwise("object"),
        "severity": pl.col("severity").fill_null(SH.Info),
        "shape": pl.col("shape").fill_null(KGP.Gate),
        "component": pl.col("component").fill_null(KGP.GateConstraintComponent),
    }
    results = {name: pl.when(forbidden).then(f"other_{name}").otherwise(column) for name, column in own.items()}
    clue = pl.when(forbidden).then("other_message").otherwise("clue")
    table = table.with_columns(**results, clue=clue, lost_to=pl.when(~forbidden).then("lost_to"))
    return table.select(*COLUMNS[:-1], *RESULT[:-1])


def unusable_table(statements: pl.DataFrame) -> pl.DataFrame:
    """The decisions of candidates that can never be written. A name that matched nothing shows as a literal."""
    table = statements.group_by(TRIPLE).agg(reason=pl.min("problem"), links=pl.min("links"))
    for column in TRIPLE:
        names = table[column].filter(table[column].str.starts_with(NAME)).unique()
        table = table.with_columns(pl.col(column).replace({name: literal(name[len(NAME) :]) for name in names}))
    return table.with_columns(
        decision=pl.lit("rejected"),
        confidence=0.0,
        weight=0.0,
        focus="subject",
        path=pl.when(pl.col("predicate").str.starts_with("<")).then("predicate"),
        value="object",
        severity=pl.lit(SH.Info),
        shape=pl.lit(KGP.Gate),
        component=pl.lit(KGP.GateConstraintComponent),
    )
