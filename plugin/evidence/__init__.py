"""The kinds of evidence. Other packages add theirs under the entry-point group `kgpop.evidence`."""

from functools import cache
from importlib.metadata import entry_points

from kgpop.evidence import (
    agreement,
    company,
    graph,
    patterns,
    reliability,
    rivals,
    scores,
    soft_clues,
    soft_rules,
    text,
)
from kgpop.evidence.base import Evidence, LocalEvidence, Witness
from kgpop.evidence.case import Case

__all__ = ["Case", "Evidence", "LocalEvidence", "Witness", "evidence_kinds"]

_BUILT_IN: tuple[type[Evidence], ...] = (
    *(scores.Score, scores.LowScore, scores.HighScore, scores.Vote, scores.Link),
    *(text.NotInText, text.InText, text.Backwards),
    *(agreement.Repeats, agreement.Extractors),
    *(agreement.Dissent, agreement.Inconsistency, agreement.Chance, agreement.Crowd),
    *(reliability.Contradictions, reliability.RelationAgreement, reliability.Inventions),
    *(reliability.Unchecked, reliability.Coverage, reliability.Newcomer),
    *(rivals.BetterPartner, rivals.Listed, rivals.Rivals, rivals.Reverse, rivals.Explained),
    *(graph.Loop, graph.Clash, graph.Implied, graph.Habit, graph.UsualObject, graph.Full, graph.RoleFit),
    *(patterns.Paths, patterns.Peers),
    *(company.GraphFit, company.CandidateFit),
    *(soft_clues.SoftRoles, soft_clues.SoftRival, soft_clues.SoftLimit, soft_rules.SoftRule, soft_rules.SoftClass),
)


@cache
def evidence_kinds() -> tuple[type[Evidence], ...]:
    return (*_BUILT_IN, *(entry.load() for entry in sorted(entry_points(group="kgpop.evidence"), key=str)))
