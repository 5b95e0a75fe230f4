"""The kinds of evidence. Other packages add theirs under the entry-point group `kgpop.evidence`."""

from functools import cache
from importlib.metadata import entry_points

from kgpop.evidence import company, extractor, graph, rivals, soft_clues
from kgpop.evidence.base import Evidence, Witness
from kgpop.evidence.case import Case

__all__ = ["Case", "Evidence", "Witness", "evidence_kinds"]

_BUILT_IN: tuple[type[Evidence], ...] = (
    extractor.Score,
    extractor.Strength,
    extractor.LinkScore,
    extractor.Repeats,
    extractor.Consistency,
    extractor.Frequency,
    rivals.BetterPartner,
    rivals.Rivals,
    rivals.Focus,
    rivals.Reverse,
    rivals.OtherReading,
    graph.Clash,
    graph.Habit,
    company.GraphFit,
    company.CandidateFit,
    soft_clues.SoftRoles,
    soft_clues.SoftRival,
    soft_clues.SoftLimit,
)


@cache
def evidence_kinds() -> tuple[type[Evidence], ...]:
    return (*_BUILT_IN, *(entry.load() for entry in sorted(entry_points(group="kgpop.evidence"), key=str)))
