"""One structure for every model: weighted binaries, implications, exclusions, capped groups, penalties."""

from dataclasses import dataclass, field

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from kgpop.shapes.arrays import Floats, Ints, Mask, marked, nothing, total


def no_pairs() -> Ints:
    return nothing(2)


@dataclass(frozen=True)
class Problem:
    """Choose the variables of greatest total weight. No weight is negative, and pairs are 2 × n arrays.

    A variable is an *item*, such as a candidate, or a *flag*, which items imply: that an entity holds
    a role, or that a mention has a link. Flags imply nothing, and are in no group or penalised pair.
    """

    weights: Floats
    implications: Ints = field(default_factory=no_pairs)
    """(item, flag): the item needs the flag."""
    exclusions: Ints = field(default_factory=no_pairs)
    """Two variables that cannot both be chosen."""
    members: Ints = field(default_factory=no_pairs)
    """(group, item): a group allows at most its limit of chosen items."""
    limits: Ints = field(default_factory=nothing)
    penalised: Ints = field(default_factory=no_pairs)
    """Two items that cost something when both are chosen."""
    costs: Floats = field(default_factory=lambda: np.zeros(0))

    def __len__(self) -> int:
        return len(self.weights)

    def value(self, chosen: Mask) -> float:
        return float(self.weights[chosen].sum() - self.costs[chosen[self.penalised].all(0)].sum())

    def allows(self, chosen: Mask) -> bool:
        (item, flag), (group, member) = self.implications, self.members
        return not (
            (chosen[item] & ~chosen[flag]).any()
            or chosen[self.exclusions].all(0).any()
            or (total(group, chosen[member], len(self.limits)) > self.limits).any()
        )

    def blocked_by(self, chosen: Mask) -> Mask:
        """The variables that cannot join the chosen ones."""
        (item, flag), (group, member) = self.implications, self.members
        blocked = marked(self.exclusions[::-1][chosen[self.exclusions]], len(self))
        full = total(group, chosen[member], len(self.limits)) >= self.limits
        blocked[member[full[group]]] = True
        blocked[item[blocked[flag]]] = True
        return blocked & ~chosen

    def fixed(self, on: Mask, off: Mask) -> tuple["Problem", Ints, Mask]:
        """What is left once variables are fixed, which variables those are, and all that are now on."""
        (item, flag), (group, member) = self.implications, self.members
        on = on | marked(flag[on[item]], len(self))
        paid = on[self.penalised]
        weights = self.weights - total(self.penalised[::-1][paid], np.tile(self.costs, (2, 1))[paid], len(self))
        off = off | self.blocked_by(on) | (weights < 0)
        off[item[off[flag]]] = True
        limits = self.limits - np.bincount(group[on[member]], minlength=len(self.limits))
        left = np.flatnonzero(~(on | off))
        rest = Problem(weights, self.implications, self.exclusions, self.members, limits, self.penalised, self.costs)
        return rest.among(left), left, on

    def among(self, variables: Ints) -> "Problem":
        """The problem on some of the variables, with every constraint that leads outside them dropped."""
        number = np.full(len(self), -1)
        number[variables] = np.arange(len(variables))

        def inside(pairs: Ints) -> tuple[Ints, Mask]:
            renumbered = number[pairs]
            kept = (renumbered[0] >= 0) & (renumbered[1] >= 0)
            return np.compress(kept, renumbered, axis=1), kept

        group, member = self.members[0], number[self.members[1]]
        binding = np.bincount(group[member >= 0], minlength=len(self.limits)) > self.limits
        members = np.stack([(binding.cumsum() - 1)[group], member])[:, (member >= 0) & binding[group]]
        penalised, charged = inside(self.penalised)
        return Problem(
            self.weights[variables],
            inside(self.implications)[0],
            inside(self.exclusions)[0],
            members,
            self.limits[binding],
            penalised,
            self.costs[charged],
        )

    def split(self, parts: list[Ints]) -> list["Problem"]:
        """The problem on each of some independent parts. Halving keeps the cost near linear."""
        if len(parts) <= 1:
            return [self.among(part) for part in parts]
        problems = []
        for half in (parts[: len(parts) // 2], parts[len(parts) // 2 :]):
            variables, ends = np.concatenate(half), np.cumsum([len(part) for part in half])
            problems += self.among(variables).split(np.split(np.arange(len(variables)), ends[:-1]))
        return problems

    def components(self) -> Ints:
        """A number for each variable, the same for those that constraints connect."""
        groups = self.members + np.array([[len(self)], [0]])
        edges = np.hstack([self.implications, self.exclusions, self.penalised, groups])
        return connect(edges, len(self) + len(self.limits))[: len(self)]


def connect(edges: Ints, nodes: int) -> Ints:
    graph = coo_array((np.ones(edges.shape[1], dtype=bool), tuple(edges)), shape=(nodes, nodes))
    return np.asarray(connected_components(graph, directed=False)[1], dtype=np.int64)


def batches(component: Ints, wanted: Mask, size: int) -> list[Ints]:
    """The wanted variables in whole components, small ones packed to about `size`, the largest first."""
    variables = np.flatnonzero(wanted)
    sizes = np.bincount(component[variables])
    order = np.argsort(-sizes, kind="stable")
    batch = np.empty(len(sizes), dtype=np.int64)
    batch[order] = (sizes[order].cumsum() - sizes[order]) // size
    variables = variables[np.argsort(batch[component[variables]], kind="stable")]
    return np.split(variables, np.flatnonzero(np.diff(batch[component[variables]])) + 1) if len(variables) else []


@dataclass(frozen=True)
class Solution:
    chosen: Mask
    objective: float
    bound: float
    """No solution is worth more."""

    @classmethod
    def of(cls, problem: Problem, chosen: Mask, bound: float) -> "Solution":
        objective = problem.value(chosen)
        return cls(chosen, objective, max(float(bound), objective))
