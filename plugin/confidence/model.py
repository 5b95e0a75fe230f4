"""A calibrated confidence without labels: candidates that the graph already holds are the positive examples."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import Bounds, brentq
from scipy.special import expit, logit

from kgpop.candidates.verdicts import Verdicts
from kgpop.confidence.regression import fit_logistic, standardised
from kgpop.evidence import Case, Evidence
from kgpop.evidence.case import VOTE
from kgpop.shapes.arrays import Floats, Ints, Mask, greatest

FEW_KNOWN, ENOUGH_KNOWN = 30, 100
# The spread of the learned log-odds, as a multiple of the spread that the prior weights give.
SHARPNESS = 1.65
# The share of true candidates at the top of the ranking. Votes and doubtful links let more errors up there.
TOP_PURITY, DOUBTFUL_PURITY = 0.9, 0.8
# However good a candidate looks, this share of its like are true.
CEILING = 0.97
LEAST_SEPARATION = 0.7
_MOST_EXAMPLES = 200_000


@dataclass(frozen=True)
class Scores:
    confidence: Floats
    effects: Floats
    """[candidate, evidence]: what it added to the log-odds."""
    unjudged: Mask
    """Candidates that have only votes, with too little to judge them by."""
    notes: list[str]


def score(case: Case, evidence: Sequence[Evidence], verdicts: Verdicts) -> Scores:
    columns, known, votes = np.stack([kind.measure() for kind in evidence], axis=1), case.known, case.votes
    prior, weights = np.array([(kind.prior, kind.untrained) for kind in evidence], dtype=float).T
    labelled = np.flatnonzero(verdicts.given)
    right, belief = verdicts.right[labelled], greatest(case.statements.candidate, case.statements.link_belief)
    doubtful, odds, notes = belief < 1 - 1e-6, columns @ weights, []
    odds[votes] = np.minimum(odds[votes], logit(VOTE))

    trust = _trust(columns @ prior, odds, known)
    if trust:
        learned = _learn(columns, case.popularity(), known, prior, np.array([kind.is_clue for kind in evidence]))
        purity = DOUBTFUL_PURITY if (votes | doubtful).mean() > 0.5 else TOP_PURITY
        coverage = _coverage(_top_share(columns @ prior, known), purity)
        odds = trust * _calibrate(columns @ learned, known, coverage) + (1 - trust) * odds
        weights = trust * learned + (1 - trust) * weights
        if coverage > 0.85:
            notes.append(
                f"the graph already holds about {coverage:.0%} of the right candidates, so the few that it"
                " lacks are more likely the extractor's errors; review them, or add --labels"
            )
    elif not known.all():
        notes.append(
            f"the candidates that the graph already holds ({known.sum():,}) give too little to learn from,"
            " so confidences stay near the extractor's scores"
        )
    odds[doubtful] = logit(np.maximum(expit(odds) * np.sqrt(belief), 1e-9))[doubtful]
    if len(labelled):
        odds = _correct(odds, columns, labelled, right)
    unjudged = votes & (trust == 0 and len(labelled) < FEW_KNOWN)
    odds[unjudged] = np.minimum(odds[unjudged], logit(VOTE))
    if votes.any():
        outcome = "are too little to judge by, and none is accepted on that" if unjudged.any() else "count as votes"
        notes.append(f"the scores of {votes.sum():,} candidates are all alike or a default: they {outcome}")
    confidence = expit(odds)
    confidence[labelled] = right
    effects = columns * weights
    effects[:, [kind.name for kind in evidence].index("link")] += np.log(np.maximum(belief, 1e-9))
    return Scores(confidence.round(6), effects, unjudged, notes)


def _trust(prior_odds: Floats, untrained_odds: Floats, known: Mask) -> float:
    """How far the known candidates can teach: there must be enough, and they must look like true new ones."""
    if known.sum() <= FEW_KNOWN or known.all() or _separation(prior_odds, known) < LEAST_SEPARATION:
        return 0
    # Known ones that have the top to themselves, above many confident new ones, are favoured by the extractor.
    confident = untrained_odds >= logit(0.8)
    if _top_share(prior_odds, known) > 0.9 and (confident & known).sum() < 0.8 * confident.sum():
        return 0
    return min(float(known.sum() - FEW_KNOWN) / (ENOUGH_KNOWN - FEW_KNOWN), 1)


def _separation(odds: Floats, known: Mask) -> float:
    """The chance that a known candidate outranks a new one. Near 1/2, being known tells nothing of truth."""
    new = np.sort(odds[~known])
    return float(sum(np.searchsorted(new, odds[known], side).mean() for side in ("left", "right")) / 2 / len(new))


def _learn(columns: Floats, popularity: Floats, known: Mask, prior: Floats, is_clue: Mask) -> Floats:
    """Weights that tell known candidates from the rest, scaled to the spread that the prior gives."""
    step = len(known) // _MOST_EXAMPLES + 1
    examples = np.flatnonzero(known | (np.arange(len(known)) % step == 0))
    inputs, spread = standardised(columns[examples])
    # Popularity takes up what only predicts being known, and is left out when predicting.
    inputs = np.column_stack([inputs, standardised(popularity[examples])[0], np.ones(len(examples))])
    start = np.append(0.6 * prior * spread, [0, 0, 0])
    # Whatever the examples suggest, a soft clue counts against a candidate.
    bounds = Bounds(ub=np.where(np.append(is_clue, [False] * 3), start / 2, np.inf))
    pull = np.append(np.full(len(prior), 50.0), [1, 1, 0])
    counts = np.where(known[examples], 1.0, step)
    weights = fit_logistic(inputs, known[examples], start, pull, counts=counts, bounds=bounds)[:-3] / spread
    return np.asarray(SHARPNESS * weights * (columns @ prior).std() / (columns @ weights).std())


def _top_share(odds: Floats, known: Mask) -> float:
    """The known share of the ranking, down to where a third of the known candidates are in."""
    return float(known[odds >= np.quantile(odds[known], 2 / 3)].mean())


def _coverage(top_share: float, purity: float) -> float:
    """The share of true candidates that the graph holds. The more of the top it holds, the purer that must be."""
    return min(top_share / purity, top_share + (1 - purity) / 2, 0.98)


def _calibrate(odds: Floats, known: Mask, coverage: float) -> Floats:
    """Log-odds that a candidate is true though the graph lacks it, so that the true ones add up."""

    def probability(shift: float) -> Floats:
        true = CEILING * expit(odds + shift)
        return np.asarray(true * (1 - coverage) / (1 - true * coverage))

    far = 100 + np.abs(odds).max()
    expected = min(known.sum() * (1 - coverage) / coverage, 0.9 * probability(far)[~known].sum())
    shift = brentq(lambda shift: probability(shift)[~known].sum() - expected, -far, far)
    return np.asarray(logit(np.maximum(probability(shift), 1e-9)))


def _correct(odds: Floats, columns: Floats, labelled: Ints, right: Mask) -> Floats:
    """Move the log-odds towards a curator's verdicts, the further the more verdicts there are."""
    inputs = np.column_stack([standardised(columns)[0], np.ones(len(odds))])
    pull = np.append(np.full(columns.shape[1], 20.0), 2)
    weights = fit_logistic(inputs[labelled], right, np.zeros(len(pull)), pull, offset=odds[labelled])
    return np.asarray(odds + inputs @ weights)
