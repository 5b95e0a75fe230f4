"""The papers' weights, preferences and confidence."""

import numpy as np
from scipy.sparse import csr_array

from kgpop.candidates.batch import Statements
from kgpop.shapes.arrays import Floats, Ints, Mask, greatest, numbered, ranks, total
from kgpop.shapes.triples import Triples

ALS_RANK = 20
ALS_LAMBDA = 0.001


def sentence_ranks(triples: Triples, statements: Statements) -> Ints:
    """Each statement's place among the relations of its sentence and ordered pair."""
    pair, _ = numbered(triples.subject, triples.object)
    return ranks(numbered(pair[statements.candidate], statements.sentence)[0], statements.score)


def paper_weights(statements: Statements, kept: Mask) -> Floats:
    """Chen et al. 2018, equation 3: the sum of a triple's scores plus the largest of them."""
    scores = statements.score * kept
    return total(statements.candidate, scores) + greatest(statements.candidate, scores)


def implicit_preferences(held: csr_array, overlap: csr_array, entities: int) -> tuple[Floats, Floats]:
    """Chen et al. 2014, section 4.2: ALS-WR on one side's entity × relation matrix, standardised by entity.

    The preference of entity e for relation r is `left[e] @ right[r]`. As every cell is observed, the
    optimum of ALS-WR is the matrix's truncated SVD with each singular value less λ·√(rows · columns).
    That needs only `overlap`, the matrix's Gram matrix, and the rows `held` of the entities in question.
    """
    squares, vectors = np.linalg.eigh(overlap.toarray().astype(float))
    singular, vectors = np.sqrt(np.maximum(squares[-ALS_RANK:], 1e-12)), vectors[:, -ALS_RANK:]
    kept = np.maximum(1 - ALS_LAMBDA * np.sqrt(entities * len(vectors)) / singular, 0)
    left, right = held @ (vectors * kept), vectors - vectors.mean(0)
    spread = np.sqrt(np.maximum(((left @ (right.T @ right)) * left).sum(1), 0) / len(right))
    return left / np.where(spread > 1e-9, spread, np.inf)[:, None], right


def labelled_confidence(columns: Floats, labelled: Ints, right: Mask) -> Floats:
    """Chen et al. 2014, section 4.5: a logistic regression on the nine features of its Table 1."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import scale

    inputs = scale(columns)
    return np.asarray(LogisticRegression(max_iter=1000).fit(inputs[labelled], right).predict_proba(inputs)[:, 1])
