"""The table of decisions: one row for each distinct candidate, with its reason and its SHACL result."""

from enum import IntEnum, auto

import numpy as np
import polars as pl

from kgpop.decisions.judgement import Judgement
from kgpop.shapes.arrays import Ints, Mask, numbered, pick
from kgpop.shapes.columns import mapped, nulls, strings, take, with_columns
from kgpop.shapes.kinds import Wording
from kgpop.shapes.numbering import text_by_keys
from kgpop.shapes.report import RESULT
from kgpop.shapes.terms import NAME, TRIPLE, frame, literal, local_name
from kgpop.shapes.vocabulary import KGP, SH

COLUMNS = (*TRIPLE, "decision", "confidence", "weight", "reason", "clue", "lost_to", "links", "text", "extractor")
_SPELLED = pl.concat_str(TRIPLE, separator=" ")
RESULT_PATH = {
    "focus": pl.when("at_object").then("object").otherwise("subject"),
    "path": pl.when("at_object").then(pl.format("[ sh:inversePath {} ]", "predicate")).otherwise("predicate"),
    "value": pl.when("at_object").then("subject").otherwise("object"),
}
NO_CLUE = Wording("", "", KGP.Gate, KGP.GateConstraintComponent, SH.Info)


class _Ground(IntEnum):
    """Why a candidate was decided as it was. The first that applies is given."""

    KNOWN_WRONG = 0
    KNOWN = auto()
    RETRACTED = auto()
    RIGHT = auto()
    WRONG = auto()
    ACCEPTED = auto()
    TIED = auto()
    LEFT_OPEN = auto()
    UNCHECKED = auto()
    BREACH = auto()
    NOT_ADMITTED = auto()
    CLASH = auto()
    LOW = auto()
    LOST_TO_TIED = auto()
    LOST = auto()
    NOT_CHOSEN = auto()


_WORDS = {
    _Ground.KNOWN_WRONG: "the graph holds it, though it is labelled wrong",
    _Ground.RETRACTED: "labelled wrong, and retracted from the graph",
    _Ground.KNOWN: "the graph already holds it",
    _Ground.RIGHT: "labelled right",
    _Ground.WRONG: "labelled wrong",
    _Ground.ACCEPTED: "{accepted}",
    _Ground.TIED: "undecided: it nearly ties with a rival, and {clue}",
    _Ground.LEFT_OPEN: "undecided: an earlier run of the same input left it open",
    _Ground.BREACH: "it breaks a shape: {breach}",
    _Ground.UNCHECKED: "undecided: {breach}",
    _Ground.NOT_ADMITTED: "",
    _Ground.CLASH: "{clash}",
    _Ground.LOW: "its confidence is below {threshold:g}",
    _Ground.LOST_TO_TIED: "it lost to an undecided rival, as {clue}",
    _Ground.LOST: "it lost to a better set of candidates, as {clue}",
    _Ground.NOT_CHOSEN: "it is not in the best consistent set that was found",
}


def decision_table(judgement: Judgement) -> pl.DataFrame:
    table, unusable = _Table(judgement).build(), judgement.batch.unusable
    table = table if judgement.batch.is_asked.all() else table.filter(judgement.batch.is_asked)
    return (
        pl.concat([table, _unusable_table(unusable).sort(*TRIPLE, "reason")], how="diagonal")
        if len(unusable)
        else table
    )


class _Table:
    def __init__(self, judgement: Judgement) -> None:
        self.judgement, self.losses, self.size = judgement, judgement.selection.losses, len(judgement.batch)
        self.lost = self.losses.any & ~(judgement.accepted | judgement.field.known | judgement.verdicts.wrong)
        self.clashes = self.lost & (self.losses.winner < 0)
        self.wordings, self.wording = self._word_clues()
        self.breaches, self.breach = self._worst_breaches()
        self.forbidden = pick(
            np.array([severity == SH.Violation for severity in self.breaches["severity"]], dtype=bool),
            self.breach,
            False,
        )

    def _word_clues(self) -> tuple[list[Wording], Ints]:
        """The clues that rejected something, and for each candidate the number of its clue."""
        context, keys = (
            self.judgement.context,
            np.stack([self.losses.kind, self.losses.role, self.losses.detail])[:, self.lost],
        )
        number, example = numbered(*keys)
        wordings = [
            context.clues.kinds[kind].wording(role, detail, context.facts)
            for kind, role, detail in keys[:, example].T.tolist()
        ]
        wording = np.full(self.size, len(wordings))
        wording[self.lost] = number
        return [*wordings, NO_CLUE], wording

    def _worst_breaches(self) -> tuple[pl.DataFrame, Ints]:
        """One result of other SHACL for each candidate that has any, and for each candidate its row there or -1."""
        breach = np.full(self.size, -1)
        if not self.judgement.breaches:
            return frame([], RESULT), breach
        found = pl.concat(self.judgement.breaches).sort(pl.col("severity") != SH.Violation, maintain_order=True)
        found = found.unique("row", keep="first")
        breach[found["row"]] = np.arange(len(found))
        return found, breach

    def build(self) -> pl.DataFrame:
        judgement, assessment = self.judgement, self.judgement.field.assessment
        of_clue = {
            name: take(strings([getattr(one, name) or None for one in self.wordings]), self.wording)
            for name in ("clue", "severity", "shape", "component")
        }
        table = with_columns(
            judgement.batch.terms,
            **of_clue,
            decision=take(strings(["rejected", "accepted", "known"]), judgement.accepted + 2 * judgement.field.known),
            confidence=pl.Series(assessment.confidence),
            weight=pl.Series(assessment.weight.round(9)),
            lost_to=self._lost_to(),
            candidate=pl.Series(np.arange(self.size)),
            verdict=take(strings([None, "right", "wrong"]), judgement.verdicts.right + 2 * judgement.verdicts.wrong),
            is_askable=pl.Series(judgement.field.is_open & ~judgement.field.known & ~self.clashes),
            at_object=pl.Series(self.lost & (self.losses.role % 2 == 1)),
        ).with_columns(**RESULT_PATH, reason=self._reasons())
        if not self.forbidden.any():
            return table
        breach = (
            self.breaches[np.maximum(self.breach, 0)]
            .rename({"message": "clue"})
            .with_columns(lost_to=pl.lit(None, pl.String))
        )
        names = (*RESULT[:-1], "clue", "lost_to")
        return table.with_columns(breach[name].zip_with(pl.Series(self.forbidden), table[name]) for name in names)

    def _grounds(self) -> Ints:
        judgement, field = self.judgement, self.judgement.field
        undecided = judgement.selection.undecided
        applies = {
            _Ground.KNOWN_WRONG: field.known & judgement.verdicts.wrong,
            _Ground.RETRACTED: judgement.retracted,
            _Ground.KNOWN: field.known,
            _Ground.RIGHT: judgement.verdicts.right,
            _Ground.WRONG: judgement.verdicts.wrong,
            _Ground.ACCEPTED: judgement.accepted,
            _Ground.TIED: undecided & self.lost,
            _Ground.LEFT_OPEN: undecided,
            _Ground.UNCHECKED: self.forbidden
            & pick((self.breaches["shape"] == KGP.Gate).to_numpy(), self.breach, False),
            _Ground.BREACH: self.forbidden,
            _Ground.NOT_ADMITTED: ~field.assessment.admitted,
            _Ground.CLASH: self.clashes,
            _Ground.LOW: field.assessment.confidence < field.min_confidence,
            _Ground.LOST_TO_TIED: self.lost & undecided[self.losses.winner],
            _Ground.LOST: self.lost,
            _Ground.NOT_CHOSEN: np.ones(self.size, dtype=bool),
        }
        return np.asarray(np.argmax([applies[ground] for ground in _Ground], axis=0))

    def _reasons(self) -> pl.Expr:
        judgement, grounds = self.judgement, self._grounds()
        breaks_soft_clues = (judgement.accepted & self.losses.any).any()
        accepted = "it is in the best set" if breaks_soft_clues else "it breaks no hard clue"
        messages = [*self.breaches["message"], None]

        def ground(number: int, wording: int, breach: int) -> str | None:
            clue, threshold = self.wordings[wording], judgement.field.min_confidence
            words = _WORDS[_Ground(number)]
            return (
                words.format(
                    accepted=accepted, clue=clue.clue, clash=clue.clash, breach=messages[breach], threshold=threshold
                )
                or None
            )

        def warning(breach: int) -> str | None:
            return messages[breach] and f"a soft shape counts against it: {messages[breach]}"

        is_settled = (grounds <= _Ground.WRONG) | self.clashes
        return pl.concat_str(
            text_by_keys(ground, grounds, self.wording, self.breach),
            pl.when(pl.Series(~is_settled)).then(judgement.field.assessment.remark),
            self._rivals(is_settled),
            text_by_keys(warning, np.where(self.forbidden, -1, self.breach)),
            separator="; ",
            ignore_nulls=True,
        )

    def _rivals(self, is_settled: Mask) -> pl.Series:
        """The candidate that each lost to or, failing that, the one that its remark is about."""
        rival = self.judgement.field.assessment.rival
        rival = np.where(self.lost & ~self.clashes, self.losses.winner, -1 if rival is None else rival)
        texts, rows = nulls(self.size), np.flatnonzero((rival >= 0) & ~is_settled)
        if not len(rows):
            return texts
        names = (mapped(take(self.judgement.batch.terms[part], rival[rows]), short) for part in TRIPLE)
        return texts.scatter(rows, pl.select(pl.format("its rival is {} {} {}", *map(pl.lit, names))).to_series())

    def _lost_to(self) -> pl.Series:
        lost_to = strings([None] * self.size)
        if len(beaten := np.flatnonzero(self.lost & ~self.clashes)):
            lost_to.scatter(beaten, self.judgement.batch.terms[self.losses.winner[beaten]].select(_SPELLED).to_series())
        if len(rows := np.flatnonzero(self.clashes)):
            field, losses = self.judgement.field, self.losses
            found = field.clues.conflicts(
                field.batch.triples[rows], losses.kind[rows], losses.role[rows], losses.detail[rows], field.facts
            )
            lost_to.scatter(rows, strings([" ".join(facts[0]) if facts else None for facts in found]))
        return lost_to


def short(term: str) -> str:
    return local_name(term) if term[0] == "<" else term[: term.rindex('"') + 1]


def _unusable_table(statements: pl.DataFrame) -> pl.DataFrame:
    """The decisions of candidates that can never be written. A name that matched nothing shows as a literal."""
    # Each bad record keeps a row of its own, as its reason has its place.
    record = pl.when(failure="records").then("problem")
    table = (
        statements.sort("problem", "text")
        .group_by("subject", "predicate", object=pl.coalesce("spelling", "object"), record=record)
        .agg(
            pl.first("failure", "text"),
            pl.min("links"),
            pl.col("extractor").drop_nulls().unique().sort().str.join("; ").replace("", None),
            reason=pl.first("problem"),
            sources=pl.col("source").drop_nulls().unique().sort(),
        )
    )
    terms = pl.concat([table[part] for part in TRIPLE]).unique()
    as_literals = {name: literal(name[len(NAME) :]) for name in terms.filter(terms.str.starts_with(NAME))}
    return table.with_columns(pl.col(TRIPLE).replace(as_literals)).with_columns(
        decision=pl.lit("rejected"),
        confidence=0.0,
        weight=0.0,
        focus="subject",
        path=pl.when(pl.col("predicate").str.starts_with("<")).then("predicate"),
        value="object",
        severity=pl.lit(NO_CLUE.severity),
        shape=pl.lit(NO_CLUE.shape),
        component=pl.lit(NO_CLUE.component),
    )
