"""How well an entity suits a role, by Chen et al. 2014, section 4.2."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from kgpop.knowledge.context import Context
from kgpop.paper.formulas import implicit_preferences
from kgpop.shapes.arrays import Floats, cells
from kgpop.shapes.ontology import with_ancestors
from kgpop.shapes.statistics import incidence, tally
from kgpop.shapes.triples import Triples
from kgpop.shapes.vocabulary import TYPES
from kgpop.sparql.mining import relation_sizes


def preferences(context: Context, triples: Triples, *, explicit: bool) -> Floats:
    """Two rows: the preference of each triple's subject, and of its object."""
    held, values = triples.holdings, context.background.values
    if explicit:
        liking = 1.0 * (cells(values + _roles_of_classmates(context), held.entity, held.role) > 0)
    else:
        liking, statistics = np.zeros(len(held.role)), context.scope.statistics
        for side in (0, 1):
            roles = (values[:, side::2] > 0).astype(float)
            left, right = implicit_preferences(roles, statistics.overlap[side::2, side::2], statistics.entities)
            on_side = held.role % 2 == side
            liking[on_side] = (left[held.entity[on_side]] * right[held.role[on_side] // 2]).sum(1)
    result = np.zeros((2, len(triples)))
    result[held.role[held.holding] % 2, held.triple] = liking[held.holding]
    return result


def _roles_of_classmates(context: Context) -> csr_array:
    """[node, role]: not 0 where an entity of the same most specific class holds the role."""
    classes, names = context.background.classes, context.background.class_names
    parents, number = context.scope.survey.ontology.parents, {name: n for n, name in enumerate(names)}
    above = [
        (n, number[ancestor])
        for name, n in number.items()
        for ancestor in with_ancestors([name], parents) - {name}
        if ancestor in number
    ]
    broader = classes @ incidence(above, (len(names), len(names)))
    specific = (classes > 0).astype(np.int64) - (classes.multiply(broader) > 0).astype(np.int64)
    typing = pl.Series("typing", list(relation_sizes(context.graph, TYPES)), pl.String).to_frame()
    asked = names.to_frame("class").with_row_index("key").join(typing, how="cross")
    shape = len(names), context.facts.values.shape[1]
    roles = tally([], [], 1, shape)
    for side, direction in enumerate(("outgoing", "incoming")):
        rows = context.graph.select("class_roles", asked, [direction, *["hierarchy"] * bool(above or parents)])
        relation = context.facts.numbering.relation_numbers(rows["relation"])
        roles += tally(rows["key"].to_numpy()[relation >= 0], 2 * relation[relation >= 0] + side, 1, shape)
    return specific @ roles
