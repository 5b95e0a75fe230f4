"""What the verdicts have done to a judgement, and what they say of it."""

from dataclasses import dataclass, replace

from kgpop.confidence.precision import precision_at
from kgpop.decisions.judgement import Judgement
from kgpop.selection.best_set import Solve
from kgpop.shapes.arrays import Mask
from kgpop.shapes.roles import Fact


@dataclass(frozen=True)
class Review:
    precision: dict[str, float]
    """Of what is accepted without a verdict of its own."""
    changed: int
    """The decisions on other candidates that would differ without the verdicts."""
    wrong_in_graph: list[Fact]
    retracted: list[Fact]
    overriding: list[tuple[Fact, str]]
    """The triples that are accepted by verdict against a hard clue, each with that clue."""

    @classmethod
    def of(cls, judgement: Judgement, solve: Solve) -> "Review":
        batch, verdicts = judgement.batch, judgement.verdicts

        def facts(rows: Mask) -> list[Fact]:
            return batch.numbering.facts(batch.triples[rows]) if rows.any() else []

        wrong = facts(verdicts.wrong & judgement.field.known)
        return cls(
            _precision(judgement), _changed(judgement, solve), wrong, facts(judgement.retracted), _overriding(judgement)
        )

    @property
    def summary(self) -> dict[str, object]:
        return {
            "precision": self.precision,
            "changed_by_verdicts": self.changed,
            "wrong_in_graph": list(map(" ".join, self.wrong_in_graph)),
            "retracted": list(map(" ".join, self.retracted)),
            "overriding": [{"triple": " ".join(triple), "clue": clue} for triple, clue in self.overriding],
        }

    @property
    def notes(self) -> list[str]:
        notes = []
        if wrong := self.wrong_in_graph:
            notes.append(
                f"{len(wrong):,} facts of the graph are labelled wrong, such as {' '.join(wrong[0])}; see --retract"
            )
        for triple, clue in self.overriding[:1]:
            notes.append(f"{len(self.overriding):,} verdicts override a hard clue, such as {' '.join(triple)}: {clue}")
        return notes


def _precision(judgement: Judgement) -> dict[str, float]:
    field, own = judgement.field, judgement.field.assessment.own
    return {} if own is None else precision_at(field.min_confidence, own, judgement.selected, judgement.verdicts)


def _changed(judgement: Judgement, solve: Solve) -> int:
    field, given, context = judgement.field, judgement.verdicts.given, judgement.context
    unaided = field.assessment.unaided
    if unaided is None or not (given.any() or (unaided != field.assessment.own).any()):
        return 0
    assessment = replace(field.assessment, confidence=unaided, weight=unaided)
    threshold = judgement.strategy.min_confidence if field.assessment.threshold else field.min_confidence
    plain = replace(
        field,
        assessment=assessment,
        min_confidence=threshold,
        is_open=field.is_open | given & judgement.batch.is_asked,
        facts=context.facts,
    )
    chosen = judgement.strategy.select(plain, context, solve).chosen
    return int(((chosen != judgement.selected) & ~given & ~field.known).sum())


def _overriding(judgement: Judgement) -> list[tuple[Fact, str]]:
    if not judgement.vouched.any():
        return []
    vouched, clues, facts = judgement.batch.triples[judgement.vouched], judgement.field.clues, judgement.field.facts
    clashes, kinds = clues.clashes(vouched, facts)
    found = zip(
        facts.numbering.facts(vouched[clashes.triple]),
        kinds.tolist(),
        clashes.role.tolist(),
        clashes.detail.tolist(),
        strict=True,
    )
    return sorted(
        {triple: clues.kinds[kind].wording(role, detail, facts).clue for triple, kind, role, detail in found}.items()
    )
