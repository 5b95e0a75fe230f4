"""The table of decisions: one row for each distinct candidate, with its reason and its SHACL result."""

from collections.abc import Callable, Iterator
from enum import IntEnum, auto
from functools import cached_property

import numpy as np
import polars as pl

from kgpop.decisions.judgement import Judgement
from kgpop.shapes.arrays import Ints, find, numbered, parts, pick, sorted_distinct
from kgpop.shapes.columns import SHORT, interned, mapped, nulls, scattered, strings, take, with_columns
from kgpop.shapes.kinds import Wording
from kgpop.shapes.numbering import text_by_keys
from kgpop.shapes.report import RESULT
from kgpop.shapes.spilling import release
from kgpop.shapes.terms import NAME, TRIPLE, frame, literal, local_name
from kgpop.shapes.vocabulary import KGP, SH
from kgpop.threads import ahead

COLUMNS = (*TRIPLE, "decision", "confidence", "weight", "reason", "clue", "lost_to", "links", "text", "extractor")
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


_UNDECIDED = [ground for ground, words in _WORDS.items() if words.startswith("undecided")]


class DecisionTable:
    """It asks the graph when it is made. Its texts take far more memory than its numbers, so they come in parts."""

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
        self.grounds, self._conflicts = self._grounds(), self._conflicting_facts()
        self._accepted = (
            "it is in the best set" if (judgement.accepted & self.losses.any).any() else "it breaks no hard clue"
        )
        unusable = judgement.batch.unusable
        self.unusable = _unusable_table(unusable).sort(*TRIPLE, "reason") if len(unusable) else None

    @cached_property
    def whole(self) -> pl.DataFrame:
        return pl.concat(self.parts(), how="diagonal")

    def parts(self) -> Iterator[pl.DataFrame]:
        """The candidates that can never be written come last."""
        for table in ahead(self._full, self._asked()):
            yield table
        if self.unusable is not None:
            yield pl.concat([table.clear(), self.unusable], how="diagonal")

    def brief_parts(self) -> Iterator[pl.DataFrame]:
        """Of the other candidates, with just their `decision`, `confidence`, `reason` and `lost_to`."""
        return ahead(self._brief, self._asked())

    @property
    def counts(self) -> dict[str, int]:
        is_asked, failed = self.judgement.batch.is_asked, 0 if self.unusable is None else len(self.unusable)
        accepted, known = (
            int((mask & is_asked).sum()) for mask in (self.judgement.accepted, self.judgement.field.known)
        )
        total, undecided = int(is_asked.sum()) + failed, int(np.isin(self.grounds[is_asked], _UNDECIDED).sum())
        return {
            "candidates": total,
            "accepted": accepted,
            "rejected": total - accepted - known,
            "known": known,
            "undecided": undecided,
        }

    def _asked(self) -> Iterator[Ints]:
        asked = np.flatnonzero(self.judgement.batch.is_asked)
        for rows in parts(len(asked)):
            yield asked[rows]
            release()

    def _word_clues(self) -> tuple[list[Wording], Ints]:
        """The clues that rejected something, and for each candidate the number of its clue."""
        context, keys = (
            self.judgement.context,
            np.stack([key[self.lost] for key in (self.losses.kind, self.losses.role, self.losses.detail)]),
        )
        number, example = numbered(*keys)
        wordings = [
            context.clues.kinds[kind].wording(role, detail, context.facts)
            for kind, role, detail in keys[:, example].T.tolist()
        ]
        wording = np.full(self.size, len(wordings), dtype=np.int32)
        wording[self.lost] = number
        return [*wordings, NO_CLUE], wording

    def _worst_breaches(self) -> tuple[pl.DataFrame, Ints]:
        """One result of other SHACL for each candidate that has any, and for each candidate its row there or -1."""
        breach = np.full(self.size, -1, dtype=np.int32)
        if not self.judgement.breaches:
            return frame([], RESULT), breach
        found = pl.concat(self.judgement.breaches).sort(pl.col("severity") != SH.Violation, maintain_order=True)
        found = found.unique("row", keep="first")
        breach[found["row"]] = np.arange(len(found))
        return found, breach

    def _brief(self, rows: Ints) -> pl.DataFrame:
        judgement = self.judgement
        decision = judgement.accepted[rows] + 2 * judgement.field.known[rows]
        return with_columns(
            judgement.batch.terms(rows),
            decision=take(strings(["rejected", "accepted", "known"]), decision),
            confidence=pl.Series(judgement.field.assessment.confidence[rows]),
            reason=self._reasons(rows),
            lost_to=self._lost_to(rows),
        )

    def _full(self, rows: Ints) -> pl.DataFrame:
        judgement, field, verdicts = self.judgement, self.judgement.field, self.judgement.verdicts
        of_clue = {
            name: take(strings([getattr(one, name) or None for one in self.wordings]), self.wording[rows])
            for name in ("clue", "severity", "shape", "component")
        }
        table = with_columns(
            self._brief(rows),
            **judgement.batch.origins(rows).to_dict(),
            **of_clue,
            weight=pl.Series(field.assessment.weight[rows].round(9)),
            candidate=pl.Series(rows),
            verdict=take(strings([None, "right", "wrong"]), verdicts.right[rows] + 2 * verdicts.wrong[rows]),
            is_askable=pl.Series(field.is_open[rows] & ~field.known[rows] & ~self.clashes[rows]),
            at_object=pl.Series(self.lost[rows] & (self.losses.role[rows] % 2 == 1)),
        ).with_columns(**RESULT_PATH)
        if not (forbidden := self.forbidden[rows]).any():
            return table
        breach = self.breaches[np.maximum(self.breach[rows], 0)].rename({"message": "clue"})
        return table.with_columns(
            breach[name].zip_with(pl.Series(forbidden), table[name]) for name in (*RESULT[:-1], "clue")
        )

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
        return np.select([applies[ground] for ground in _Ground], np.arange(len(_Ground), dtype=np.int8))

    def _reasons(self, rows: Ints) -> pl.Series:
        field, messages = self.judgement.field, [*self.breaches["message"], None]

        def ground(number: int, wording: int, breach: int) -> str | None:
            clue, words = self.wordings[wording], _WORDS[_Ground(number)]
            details = {"clue": clue.clue, "clash": clue.clash, "breach": messages[breach]}
            return words.format(accepted=self._accepted, threshold=field.min_confidence, **details) or None

        def warning(breach: int) -> str | None:
            return messages[breach] and f"a soft shape counts against it: {messages[breach]}"

        is_open = (self.grounds[rows] > _Ground.WRONG) & ~self.clashes[rows]
        remarks, rival = field.assessment.remarks(rows)
        # The candidate that it lost to is named before the one that its remark is about.
        rival = np.where(self.lost[rows], self.losses.winner[rows], rival)
        texts = (
            text_by_keys(ground, self.grounds[rows], self.wording[rows], self.breach[rows]),
            remarks.zip_with(pl.Series(is_open), nulls(len(rows))),
            self._about(np.where(is_open, rival, -1), _as_rival),
            text_by_keys(warning, np.where(self.forbidden[rows], -1, self.breach[rows])),
        )
        return pl.select(pl.concat_str(texts, separator="; ", ignore_nulls=True)).to_series()

    def _lost_to(self, rows: Ints) -> pl.Series:
        beaten = self._about(np.where(self.lost[rows], self.losses.winner[rows], -1), _spelled)
        lost_to = beaten.fill_null(take(self._conflicts, rows)) if self.clashes[rows].any() else beaten
        return nulls(len(rows)).zip_with(pl.Series(self.forbidden[rows]), lost_to)

    def _about(self, candidates: Ints, word: Callable[[pl.DataFrame], pl.Series]) -> pl.Series:
        """Words for the terms of each candidate, and null for -1."""
        if not len(named := sorted_distinct(candidates[candidates >= 0])):
            return nulls(len(candidates))
        texts = pl.concat([word(self.judgement.batch.terms(named)), nulls(1)])
        return take(texts, find(candidates, named) % len(texts))

    def _conflicting_facts(self) -> pl.Series:
        """For each candidate that clashes with the graph, one of the facts that it clashes with."""
        field, losses, clashing = self.judgement.field, self.losses, np.flatnonzero(self.clashes)
        if not len(clashing):
            return nulls(self.size)
        texts = []
        for rows in (clashing[part] for part in parts(len(clashing))):
            kind, role, detail = losses.kind[rows], losses.role[rows], losses.detail[rows]
            found = field.clues.conflicts(field.batch.triples[rows], kind, role, detail, field.facts)
            texts.append(interned(strings([" ".join(facts[0]) if facts else None for facts in found])))
        return take(pl.concat([*texts, nulls(1)]), np.where(self.clashes, self.clashes.cumsum() - 1, len(clashing)))


def _spelled(triples: pl.DataFrame) -> pl.Series:
    return triples.select(pl.concat_str(TRIPLE, separator=" ")).to_series()


def _as_rival(triples: pl.DataFrame) -> pl.Series:
    return "its rival is " + _spelled(pl.DataFrame([_shortened(triples[part]) for part in TRIPLE]))


def _shortened(terms: pl.Series) -> pl.Series:
    """As `short` does it. Most IRIs need no Python for that."""
    if len(terms) <= SHORT:
        return mapped(terms, short)
    plain = terms.str.split("/").list.last().str.strip_suffix(">")
    odd = np.flatnonzero(~(terms.str.starts_with("<http") & ~plain.str.contains("[#%:]|^$")))
    return scattered(plain, odd, mapped(terms.gather(odd), short)).alias(terms.name)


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
