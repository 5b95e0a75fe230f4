"""A graph's ontology, and the part of it that kgpop does not enforce."""

from collections import Counter
from functools import partial

import polars as pl

from kgpop.shapes.ontology import Facet, Ontology, Restriction
from kgpop.shapes.roles import Role, Side
from kgpop.shapes.terms import TRIPLE, frame, local_name, text_of
from kgpop.shapes.vocabulary import OWL, RDF
from kgpop.sparql.graph import Graph
from kgpop.sparql.mining import relation_sizes

# Most of these let a reasoner add facts, or ask for some that a later batch may bring.
_NEVER_ENFORCED = [
    OWL[name]
    for name in """allValuesFrom someValuesFrom hasValue hasSelf minCardinality minQualifiedCardinality unionOf
    intersectionOf oneOf disjointUnionOf datatypeComplementOf propertyChainAxiom hasKey assertionProperty
    distinctMembers""".split()  # noqa: SIM905
]


def mine_ontology(graph: Graph) -> Ontology:
    """Blank nodes are joined in the store, as their labels hold within one answer only."""

    def has(relation: str) -> bool:
        return not graph.select("relation_sample", frame([(relation,)], ("predicate",))).is_empty()

    axioms, members = graph.select("axioms").select(TRIPLE).rows(), partial(graph.select, "disjoint_members")
    if has(OWL.members):
        for link, options in ((OWL.disjointWith, []), (OWL.propertyDisjointWith, ["properties"])):
            axioms += members(options=options).with_columns(predicate=pl.lit(link)).select(TRIPLE).rows()
    restrictions = _restrictions(graph) if has(OWL.onProperty) else []
    return Ontology(axioms, restrictions, _facets(graph) if has(OWL.onDatatype) else [], has(OWL.sameAs))


def _restrictions(graph: Graph) -> list[Restriction]:
    rows = graph.select("restrictions").select("class", "relation", "most", "qualifier").rows()
    return [
        Restriction(name, Role(relation, Side.SUBJECT), int(count), qualifier)
        for name, relation, most, qualifier in rows
        if name[0] == relation[0] == "<" and (count := text_of([most])[0]).isdecimal() and len(count) <= 9
    ]


def _facets(graph: Graph) -> list[Facet]:
    rows = graph.select("facets").select("datatype", "user", "base", "facet", "bound").rows()
    return sorted(
        {Facet(name if name[0] == "<" else user, *rest) for name, user, *rest in rows if name[0] == "<" or user}
    )


def unenforced_axioms(graph: Graph, ontology: Ontology) -> dict[str, int]:
    """How many there are of each kind."""
    counts = Counter(relation_sizes(graph, _NEVER_ENFORCED))
    counts.update(value for _, link, value in ontology.axioms if (link, value) == (RDF.type, OWL.ReflexiveProperty))
    counts.update(OWL.maxQualifiedCardinality for one in ontology.restrictions if not ontology.counts_all_values(one))
    return {f"owl:{local_name(name)}": count for name, count in sorted(counts.items())}
