"""What moved each confidence, in plain words."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from kgpop.confidence.model import Scores
from kgpop.evidence import Case, Evidence
from kgpop.shapes.arrays import Mask
from kgpop.shapes.numbering import text_by_keys

_NOTABLE = 0.25


def remarks(case: Case, evidence: Sequence[Evidence], scores: Scores, favoured: Mask) -> pl.Series:
    """The extractor's best score, and the strongest evidence for a favoured candidate or against another."""
    options = [(n, -1) for n, kind in enumerate(evidence) if kind.against]
    options += [(n, 1) for n, kind in enumerate(evidence) if kind.in_favour]
    strongest, option = np.full(len(favoured), _NOTABLE), np.full(len(favoured), -1)
    side, tag = np.zeros((2, len(favoured)), dtype=np.int64)
    for number, (n, sign) in enumerate(options):
        effect = sign * scores.effects[:, n]
        if not (wins := ((favoured == (sign > 0)) | evidence[n].is_clue) & (effect > strongest)).any():
            continue
        if witness := evidence[n].witness(sign):
            wins &= witness.tag >= 0
        strongest[wins], option[wins] = effect[wins], number
        side[wins], tag[wins] = (witness.side[wins], witness.tag[wins]) if witness else (0, 0)

    def phrase(number: int, role: int, tag: int) -> str:
        return f"; {evidence[options[number][0]].phrase(options[number][1], role, tag)}" if number >= 0 else ""

    def score(percent: int, is_vote: bool, is_unjudged: bool) -> str:
        if is_unjudged:
            return "its score is only a vote, and there is too little else to judge by"
        return "its score counts as a vote" if is_vote else f"the extractor's best score is {percent / 100}"

    percent = np.round(100 * case.best).astype(np.int64)
    return text_by_keys(score, percent, case.votes, scores.unjudged) + text_by_keys(
        phrase, option, 2 * case.triples.relation + side, tag
    )
