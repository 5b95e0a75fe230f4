"""Which clue keeps a triple out, and whom it loses to."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from kgpop.arrays import Floats, Ints, Mask, best_rows, cells, entries, marked
from kgpop.inference.conflicts import excludes_itself, rival_holdings
from kgpop.triples import Triples


@dataclass(frozen=True)
class Losses:
    """For each triple, a clue that it breaks at one of its entities. All are -1 where it breaks none."""

    role: Ints
    rival_role: Ints
    """The same as `role` for a limit."""
    winner: Ints
    """The chosen triple that it loses to, or -1 for a fact. A loop that holds both roles loses to itself."""

    def otherwise(self, other: "Losses") -> "Losses":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Losses(*(np.where(self.role >= 0, own, others) for own, others in pairs))


def losses_to_facts(triples: Triples, values: csr_array, excluded: NDArray[np.bool_], limits: Ints) -> Losses:
    """`values[entity, role]` counts the facts. Of several clues, the one with the fewest facts is named."""
    held = triples.holdings
    holding, other, count = entries(values, held.entity)
    role = held.role[holding]
    broken = excluded[role, other] | (other == role) & (count >= limits[role])
    holding, other, count = holding[broken], other[broken], count[broken]
    row = best_rows(holding, -count.astype(float), len(held.role))[held.holding]
    role, rival = _first_end(triples, row >= 0, np.append(other, -1)[row], np.zeros(len(row)))[1:]
    loop = excludes_itself(triples, excluded)
    to_itself = np.where(loop, [2 * triples.relation, 2 * triples.relation + 1, np.arange(len(triples))], -1)
    return Losses(*to_itself).otherwise(Losses(role, rival, np.full(len(triples), -1)))


def room_left(triples: Triples, values: csr_array, limits: Ints) -> Ints:
    held = triples.holdings
    return np.maximum(limits[held.role] - cells(values, held.entity, held.role).astype(np.int64), 0)


def losses_to_chosen(
    triples: Triples, weights: Floats, chosen: Mask, excluded: NDArray[np.bool_], room: Ints
) -> tuple[Losses, Mask]:
    """The heaviest chosen rival of each other triple, and whether that is all that stands in its way."""
    held = triples.holdings
    taken = chosen[held.triple]
    holding, triple, size = held.holding[taken], held.triple[taken], len(held.role)
    count = np.bincount(holding, minlength=size)
    heaviest, lightest = (np.append(triple, -1)[best_rows(holding, sign * weights[triple], size)] for sign in (1, -1))
    pairs = rival_holdings(held, excluded)
    own, other = np.hstack([pairs, pairs[::-1]])
    own, other = own[count[other] > 0], other[count[other] > 0]
    full = np.flatnonzero((count >= room) & (count > 0))
    crowd = np.append(count[other] > 1, np.zeros(len(full), dtype=bool))
    own, winner, other = (np.append(own, full), np.append(heaviest[other], lightest[full]), np.append(other, full))

    row = best_rows(own, weights[winner], size)
    holding_winner = np.append(winner, -1)[row]
    several = marked(own[crowd | (winner != holding_winner[own])], size)[held.holding]
    end_winner = holding_winner[held.holding]
    rival = np.append(held.role[other], -1)[row][held.holding]
    end, role, rival = _first_end(triples, (end_winner >= 0) & ~taken, rival, weights[end_winner])
    lost_to = np.append(end_winner, -1)[end]
    several |= (end_winner >= 0) & (end_winner != lost_to[held.triple])
    return Losses(role, rival, lost_to), (lost_to >= 0) & ~marked(held.triple[several], len(triples))


def _first_end(triples: Triples, losing: Mask, rival: Ints, priority: Floats) -> tuple[Ints, Ints, Ints]:
    """For each triple, its losing end of highest priority, with that end's role and its rival's."""
    held, ends = triples.holdings, np.flatnonzero(losing)
    end = np.append(ends, -1)[best_rows(held.triple[ends], priority[ends], len(triples))]
    return end, np.append(held.role[held.holding], -1)[end], np.append(rival, -1)[end]


def is_consistent(triples: Triples, values: csr_array, excluded: NDArray[np.bool_], limits: Ints) -> bool:
    """Check triples against each other and the facts, straight from the clues and not from the model."""
    held = triples.holdings
    return not (
        rival_holdings(held, excluded).size
        or (np.bincount(held.holding) > room_left(triples, values, limits)).any()
        or (losses_to_facts(triples, values, excluded, limits).role >= 0).any()
    )
