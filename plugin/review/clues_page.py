"""The page that shows mined clues."""

from collections import defaultdict

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import pdist

from kgpop.review.page import render
from kgpop.shapes.clues import Clues
from kgpop.shapes.kinds.base import UNLIMITED, Grade
from kgpop.shapes.kinds.exclusion import Exclusions
from kgpop.shapes.kinds.grading import HARD_EXCEPTIONS, MANY_CASES
from kgpop.shapes.kinds.limit import Limits
from kgpop.shapes.listing import Listing
from kgpop.shapes.roles import Role, Side, role_numbers
from kgpop.shapes.statistics import Statistics
from kgpop.shapes.terms import local_name

MOST_ROLES, MOST_RELATIONS = 100, 1_500


def clues_page(clues: Clues, listing: Listing) -> str:
    counted = listing.statistics
    roles = list(role_numbers(counted.relations))
    sizes = counted.sizes
    shown = np.argsort(-sizes, kind="stable")[: min(MOST_ROLES, np.count_nonzero(sizes))]
    if len(shown) > 2:  # roles with the same exclusions stand together, which brings out the types
        shown = shown[
            leaves_list(linkage(pdist(clues[Exclusions].grades[np.ix_(shown, shown)]), "ward", optimal_ordering=True))
        ]
    within = {limit: counted.with_at_most(limit) for grade in Grade for limit in set(clues[Limits].of(grade).tolist())}
    limits = [
        (str(roles[n]), limit, grade.name.lower(), int(within[limit][n]), int(counted.sizes[n]))
        for grade in reversed(Grade)
        for n in np.argsort(-counted.sizes, kind="stable")
        if (limit := int(clues[Limits].of(grade)[n])) < UNLIMITED
    ]
    data = {
        "totals": {
            "relations": len(counted.relations),
            "entities": counted.entities,
            **{f"{grade.name.lower()} clues": sum(clues.counts(grade).values()) for grade in reversed(Grade)},
        },
        "roles": [str(roles[n]) for n in shown],
        "grades": clues[Exclusions].grades[np.ix_(shown, shown)].tolist(),
        "overlap": counted.overlap[shown][:, shown].toarray().tolist(),
        "limits": limits,
        "relations": _relations(clues, counted),
    }
    return render("clues", data)


def _relations(clues: Clues, counted: Statistics) -> list[dict[str, object]]:
    """The largest first. Roles are numbered in this order, and a role's grades are one digit for each."""
    order = np.argsort(-counted.facts[::2], kind="stable")[:MOST_RELATIONS]
    roles = np.stack([2 * order, 2 * order + 1], axis=1).ravel()
    grades, overlap = clues[Exclusions].grades[np.ix_(roles, roles)], counted.overlap[roles][:, roles].tolil()
    rules = defaultdict(list)
    for rule in clues.rules:
        for name in set(rule.relations):
            rules[name].append((rule.clue, rule.grade.name.lower(), rule.grounds))
    return [
        {
            "term": (term := counted.relations[relation]),
            "name": local_name(term),
            "triples": counted.facts_of(term),
            "sizes": counted.sizes[2 * relation : 2 * relation + 2].tolist(),
            "rules": rules[term],
            "limits": [_limit_in_words(clues[Limits], counted, Role(term, side)) for side in Side],
            "grades": [(grades[2 * n + side] + ord("0")).tobytes().decode() for side in Side],
            "overlaps": [
                list(zip(overlap.rows[2 * n + side], overlap.data[2 * n + side], strict=True)) for side in Side
            ],
        }
        for n, relation in enumerate(order.tolist())
    ]


def _limit_in_words(limits: Limits, counted: Statistics, role: Role) -> str:
    said = []
    for grade in reversed(Grade):
        if (most := int(limits.of(grade)[counted.number(role)])) < UNLIMITED:
            said.append(
                "At most {} as a {} clue: {:,} of {:,} have more.".format(
                    most, grade.name.lower(), *counted.beyond(role, most)
                )
            )
    if limits.hard[counted.number(role)] == UNLIMITED:
        several, holders = counted.beyond(role, 1)
        cause = (
            "too few entities to tell"
            if holders < MANY_CASES and several <= HARD_EXCEPTIONS * holders
            else f"{several:,} have more than one value"
        )
        said.append(f"No hard limit: {cause}.")
    return " ".join(said)
