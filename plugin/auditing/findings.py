"""The decisions of an audit: each fact against the clues and the rest of the graph, most suspect first."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl
from scipy.special import expit

from kgpop.auditing.plausibility import USUAL_ODDS, Plausibility
from kgpop.decisions.table import NO_CLUE, RESULT_PATH, short
from kgpop.knowledge.whole import WholeGraph
from kgpop.selection.blame import losses_to_facts
from kgpop.shapes.arrays import Floats, Mask
from kgpop.shapes.clues import Clues
from kgpop.shapes.columns import nulls, positions, strings, take
from kgpop.shapes.kinds import Grade
from kgpop.shapes.roles import Fact
from kgpop.shapes.terms import TRIPLE
from kgpop.shapes.vocabulary import SH

SUSPECT_BELOW = 0.5
# What a broken clue takes from the log-odds. Of two facts that conflict, one may well be right.
_SOFT, _CONFLICT, _IMPOSSIBLE = 1.0, 3.0, 7.0
_DOUBTFUL_ODDS = USUAL_ODDS - 1
_PLAINLY_LIKELIER = 2.0
_CONFLICTS_NAMED = 3
_RESULT = ("severity", "shape", "component")
_SCHEMA = {
    "row": pl.Int64,
    "penalty": pl.Float64,
    "conflicts": pl.Int64,
    "at_object": pl.Boolean,
    **dict.fromkeys(("clash", "clue", "lost_to", *_RESULT), pl.String),
}


@dataclass(frozen=True)
class Findings:
    whole: WholeGraph
    clues: Clues
    other_results: pl.DataFrame
    """Of the SHACL that is no clue."""

    def table(self) -> pl.DataFrame:
        odds, remarks = Plausibility(self.whole).judged()
        facts = self.whole.facts.numbering.decode(self.whole.triples).with_row_index("row").cast({"row": pl.Int64})
        breaches = pl.concat([*map(self._breaches, reversed(Grade)), self._other_breaches(facts)])
        worst = breaches.sort("penalty", descending=True, maintain_order=True).unique("row", keep="first")
        table = facts.join(worst, on="row", how="left", maintain_order="left")
        remark = pl.when(pl.Series(odds < _DOUBTFUL_ODDS)).then(remarks)
        is_innocent = _is_innocent(table, odds)
        penalty = np.where(is_innocent, _SOFT, table["penalty"].fill_null(0).to_numpy())
        odds = np.where(penalty > _SOFT, np.minimum(odds, USUAL_ODDS), odds) - penalty
        is_suspect = (table["severity"].eq_missing(SH.Violation).to_numpy() & ~is_innocent) | (
            expit(odds) < SUSPECT_BELOW
        )
        reason = pl.concat_str("clash", remark, separator="; ", ignore_nulls=True)
        table = table.with_columns(
            decision=take(strings(["accepted", "rejected"]), is_suspect.astype(np.int64)),
            **dict.fromkeys(("confidence", "weight"), expit(odds).round(6)),
            reason=reason.replace("", "nothing speaks against it"),
            **{name: pl.col(name).fill_null(getattr(NO_CLUE, name)) for name in _RESULT},
            **dict.fromkeys(("links", "text", "extractor", "verdict"), nulls(len(table))),
            sources=pl.lit(None, pl.List(pl.String)),
            **RESULT_PATH,
        )
        return table[np.argsort(odds, kind="stable")]

    def _breaches(self, grade: Grade) -> pl.DataFrame:
        triples, facts, clues = self.whole.triples, self.whole.facts, self.clues
        clashes = clues.clashes(triples, facts) if grade is Grade.HARD else clues.doubts(triples, facts)
        losses = losses_to_facts(*clashes, len(triples))
        rows = np.flatnonzero(losses.any)
        kind, role, detail = losses.kind[rows], losses.role[rows], losses.detail[rows]
        conflicts, found = clues.conflicts(triples[rows], kind, role, detail, facts), []
        word = cache(lambda kind, role, detail: clues.kinds[kind].wording(role, detail, facts))
        wordings = map(word, kind.tolist(), role.tolist(), detail.tolist())
        for n, (own, wording) in enumerate(zip(facts.numbering.facts(triples[rows]), wordings, strict=True)):
            others = [fact for fact in conflicts[n][: _CONFLICTS_NAMED + 1] if fact != own]
            count = len(conflicts[n]) - (own in conflicts[n])
            penalty = _SOFT if grade is Grade.SOFT else _CONFLICT if others else _IMPOSSIBLE
            words = wording.clash + _named(others, count), wording.clue, " ".join(others[0]) if others else None
            result = wording.severity, wording.shape, wording.component
            found.append((int(rows[n]), penalty, count, bool(role[n] % 2), *words, *result))
        return pl.DataFrame(found, _SCHEMA, orient="row")

    def _other_breaches(self, facts: pl.DataFrame) -> pl.DataFrame:
        """A result is about the facts on its path: the one with its value, if it has one."""
        results = self.other_results
        if results.is_empty():
            return pl.DataFrame(schema=_SCHEMA)
        ends = pl.concat(
            facts.with_columns(at_object=side).select("row", "at_object", **RESULT_PATH) for side in (False, True)
        )
        named = results.join(ends, on=["focus", "path"]).filter(
            pl.col("value").is_null() | (pl.col("value") == pl.col("value_right"))
        )
        hard = pl.when(pl.col("value").is_null()).then(_CONFLICT).otherwise(_IMPOSSIBLE)
        breaches = named.with_columns(
            penalty=pl.when(severity=SH.Violation).then(hard).otherwise(_SOFT),
            conflicts=pl.lit(0, pl.Int64),
            clash="it breaks a shape: " + pl.col("message"),
            clue="message",
            lost_to=pl.lit(None, pl.String),
        )
        return breaches.select(*_SCHEMA).sort(pl.all())


def _is_innocent(table: pl.DataFrame, odds: Floats) -> Mask:
    """A country's facts are not to blame for the one that makes it someone's team."""
    rival = positions(table["lost_to"].fill_null(""), table.select(pl.concat_str(TRIPLE, separator=" ")).to_series())
    conflicts, lead = table["conflicts"].fill_null(0).to_numpy(), odds - odds[rival]
    is_outnumbering = (conflicts < conflicts[rival]) & (lead > -_PLAINLY_LIKELIER)
    return np.asarray((rival >= 0) & (is_outnumbering | (lead > _PLAINLY_LIKELIER)))


def _named(others: list[Fact], count: int) -> str:
    named = ", ".join(" ".join(map(short, fact)) for fact in others[:_CONFLICTS_NAMED])
    more = f" and {count - _CONFLICTS_NAMED:,} more" * (count > _CONFLICTS_NAMED)
    return f"; it conflicts with {named}{more}" * bool(others)
