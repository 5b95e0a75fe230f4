"""The page that shows mined clues."""

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import pdist

from kgpop.review.page import render
from kgpop.shapes.clues import Clues
from kgpop.shapes.kinds.base import UNLIMITED, Grade
from kgpop.shapes.kinds.exclusion import Exclusions
from kgpop.shapes.kinds.limit import Limits
from kgpop.shapes.listing import Listing
from kgpop.shapes.roles import role_numbers

MOST_ROLES = 100


def clues_page(clues: Clues, listing: Listing) -> str:
    counted = listing.statistics
    roles = list(role_numbers(counted.relations))
    listed = np.array([role.relation in listing.covered for role in roles], dtype=bool)
    sizes = counted.sizes * listed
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
    }
    return render("clues", data)
