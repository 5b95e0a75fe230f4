"""Which clue keeps a triple out, and whom it loses to."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from kgpop.shapes.arrays import Floats, Ints, Mask, best_rows, marked, numbered, pick
from kgpop.shapes.kinds import Clashes, Rivalry


@dataclass(frozen=True)
class Losses:
    """For each triple, one clue that it breaks. `kind` is -1 where it breaks none."""

    kind: Ints
    role: Ints
    detail: Ints
    winner: Ints
    """The chosen triple that it loses to, or -1 if it breaks the clue on its own or with the facts."""

    @property
    def any(self) -> Mask:
        return self.kind >= 0

    @classmethod
    def joined(cls, pieces: Sequence["Losses"]) -> "Losses":
        """Of triples that lose to none of each other."""
        columns = zip(*(vars(piece).values() for piece in pieces), strict=True)
        return cls(*(np.concatenate(column, dtype=np.int32) for column in columns))

    def take_in(self, other: "Losses", rows: Ints) -> None:
        """The losses among some of the triples."""
        lost = np.flatnonzero(other.any)
        for own, theirs in zip(
            vars(self).values(), vars(replace(other, winner=rows[other.winner])).values(), strict=True
        ):
            own[rows[lost]] = theirs[lost]

    def otherwise(self, other: "Losses") -> "Losses":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Losses(*(np.where(self.any, own, others) for own, others in pairs))


def losses_to_facts(clashes: Clashes, kind: Ints, size: int) -> Losses:
    """Of a triple's clashes, one at its subject is named first, and then the one with the fewest facts."""
    order, _ = numbered(clashes.role % 2, clashes.facts, clashes.detail)
    row = best_rows(clashes.triple, -order.astype(float), size)
    return Losses(pick(kind, row), pick(clashes.role, row), pick(clashes.detail, row), np.full(size, -1))


@dataclass(frozen=True)
class Defeats:
    """For each triple that a chosen one keeps out: the seat that it wanted, the rival's seat, and the rival."""

    seat: Ints
    rival_seat: Ints
    winner: Ints
    is_sole: Mask
    """Whether the winner is all that stands in its way."""

    def with_reversed(self, losers: Ints) -> "Defeats":
        """With the winners over these triples losing to them as well."""
        seat, rival_seat, winner, winners = (
            self.seat.copy(),
            self.rival_seat.copy(),
            self.winner.copy(),
            self.winner[losers],
        )
        seat[winners], rival_seat[winners], winner[winners] = self.rival_seat[losers], self.seat[losers], losers
        return Defeats(seat, rival_seat, winner, self.is_sole)

    def as_losses(self, rivalry: Rivalry, kind: Ints) -> Losses:
        role, detail = pick(rivalry.role, self.seat), pick(rivalry.detail, self.rival_seat)
        return Losses(pick(kind, self.seat), role, detail, self.winner)


class _Blocks(NamedTuple):
    """One row for each way in which a seat is closed to more triples."""

    seat: Ints
    by_seat: Ints
    by_triple: Ints
    by_several: Mask
    """Whether more than that triple would have to go."""


def defeats(rivalry: Rivalry, weights: Floats, chosen: Mask) -> Defeats:
    """Each other triple loses to the heaviest chosen one that stands in its way."""
    blocks, seats, size = _blocks(rivalry, weights, chosen), len(rivalry.room), len(chosen)
    main_block = best_rows(blocks.seat, weights[blocks.by_triple], seats)
    seat_winner, rival_seat = pick(blocks.by_triple, main_block), pick(blocks.by_seat, main_block)
    has_several = marked(blocks.seat[blocks.by_several | (blocks.by_triple != seat_winner[blocks.seat])], seats)

    is_refused = (seat_winner[rivalry.seat] >= 0) & ~chosen[rivalry.triple]
    triple, seat = rivalry.triple[is_refused], rivalry.seat[is_refused]
    subjects_first = np.argsort(rivalry.role[seat] % 2, kind="stable")
    triple, seat = triple[subjects_first], seat[subjects_first]
    lost_seat = pick(seat, best_rows(triple, weights[seat_winner[seat]], size))
    winner = pick(seat_winner, lost_seat)
    faces_several = marked(triple[has_several[seat] | (seat_winner[seat] != winner[triple])], size)
    return Defeats(lost_seat, pick(rival_seat, lost_seat), winner, (winner >= 0) & ~faces_several)


def _blocks(rivalry: Rivalry, weights: Floats, chosen: Mask) -> _Blocks:
    """A seat is closed by the heaviest triple in a rival seat, or by its own lightest when it is full."""
    is_taken, seats = chosen[rivalry.triple], len(rivalry.room)
    triple, seat = rivalry.triple[is_taken], rivalry.seat[is_taken]
    takers = np.bincount(seat, minlength=seats)
    heaviest, lightest = (pick(triple, best_rows(seat, sign * weights[triple], seats)) for sign in (1, -1))

    both_ways = np.hstack([rivalry.rivals, rivalry.rivals[::-1]])
    barred, rival = both_ways[:, takers[both_ways[1]] > 0]
    full = np.flatnonzero((takers >= rivalry.room) & (takers > 0))
    return _Blocks(
        np.append(barred, full),
        np.append(rival, full),
        np.append(heaviest[rival], lightest[full]),
        np.append(takers[rival] > 1, np.zeros(len(full), dtype=bool)),
    )
