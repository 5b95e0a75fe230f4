"""How far an extractor's scores are only votes. They are believed until checks speak against them."""

import numpy as np

from kgpop.evidence.comparison import Comparison
from kgpop.evidence.testimony import VOTE
from kgpop.evidence.track_record import TrackRecord
from kgpop.shapes.arrays import Floats, Mask, greatest, greatest_other

# Even a doubted score keeps some say, so that a higher one is always better.
_MOST_DOUBT = 0.9
# A candidate that is foreign to the graph can still be checked against its text.
_STRANGER = 0.05
_NARROW_SPREAD, _SMALL_LEAD, _MUCH_TROUBLE = 0.12, 0.2, 0.05


def doubt_of_claims(case: Comparison, record: TrackRecord, absence: Floats, forbidden: Mask) -> Floats:
    """High for an extractor that is caught in errors, and whose scores do not tell those from the rest."""
    trouble = _trouble(case, record, absence, forbidden)
    return _MOST_DOUBT * _indifference(case, record) * -np.expm1(-trouble / _MUCH_TROUBLE)


def _indifference(case: Comparison, record: TrackRecord) -> Floats:
    """Whether its scores are all alike, or no higher for the facts that the graph holds."""
    said, claims = record.testimony, record.testimony.claims
    score, is_scored = greatest(claims.of_statement, said.score), greatest(claims.of_statement, said.scored) > 0
    new = is_scored * _weight_of_new(case)[claims.candidate]
    of_known = record.by_extractor("score of known", score, is_scored & case.known[claims.candidate])
    of_new, squares = record.by_extractor("score", score, new), record.by_extractor("squared score", score**2, new)
    spread = np.sqrt(np.maximum(squares.value - of_new.value**2, 0))
    lead = np.maximum(of_known.value - of_new.value, 0) / (spread + 0.01)
    alike = np.exp(-((spread / _NARROW_SPREAD) ** 2)) * of_new.sureness(30)
    no_higher = np.exp(-((lead / _SMALL_LEAD) ** 2)) * of_known.sureness(30)
    return np.asarray(1 - (1 - alike) * (1 - no_higher))


def _trouble(case: Comparison, record: TrackRecord, absence: Floats, forbidden: Mask) -> Floats:
    """The share of its new candidates that break a clue, have a rival for a single value, or are not in their text."""
    said, claims = record.testimony, record.testimony.claims
    is_contested = case.has_other_value | (greatest_other(case.slot, greatest(said.candidate, said.score)) >= VOTE)
    trouble = np.maximum(forbidden, is_contested * case.exclusiveness**2)[claims.candidate]
    trouble = np.maximum(trouble, 1 - greatest(claims.of_statement, 1 - absence))
    return record.by_extractor("trouble", trouble, _weight_of_new(case)[claims.candidate]).shrunk(0, 50)


def _weight_of_new(case: Comparison) -> Floats:
    return np.where(case.anchored, 1, _STRANGER) * ~case.known
