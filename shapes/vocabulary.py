"""The names that kgpop knows: IRIs in N-Triples spelling, and the kinds of clue."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Namespace:
    """`RDF.type` is `<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>`."""

    base: str

    def __getitem__(self, name: str) -> str:
        return f"<{self.base}{name}>"

    def __getattr__(self, name: str) -> str:
        if name.startswith("_"):
            raise AttributeError(name)
        return self[name]

    def __contains__(self, term: str) -> bool:
        return term.startswith(self.base, 1)


FREEBASE = Namespace("http://rdf.freebase.com/ns/")
ITSRDF = Namespace("http://www.w3.org/2005/11/its/rdf#")
KGP = Namespace("https://w3id.org/kgpop#")
OWL = Namespace("http://www.w3.org/2002/07/owl#")
PROV = Namespace("http://www.w3.org/ns/prov#")
RDF = Namespace("http://www.w3.org/1999/02/22-rdf-syntax-ns#")
RDFS = Namespace("http://www.w3.org/2000/01/rdf-schema#")
SH = Namespace("http://www.w3.org/ns/shacl#")
SKOS = Namespace("http://www.w3.org/2004/02/skos/core#")
VOID = Namespace("http://rdfs.org/ns/void#")
WIKIBASE = Namespace("http://wikiba.se/ontology#")
XSD = Namespace("http://www.w3.org/2001/XMLSchema#")
# Runs, reifiers and mined shapes are named under this.
OWN = Namespace("urn:kgpop:")
MINED_SHAPES = Namespace("urn:kgpop:shape:")

PREFIXES = {
    "biolink": "https://w3id.org/biolink/vocab/",
    "dbo": "http://dbpedia.org/ontology/",
    "dbp": "http://dbpedia.org/property/",
    "dbr": "http://dbpedia.org/resource/",
    "dct": "http://purl.org/dc/terms/",
    "fb": FREEBASE.base,
    "foaf": "http://xmlns.com/foaf/0.1/",
    "itsrdf": ITSRDF.base,
    "kgp": KGP.base,
    "obo": "http://purl.obolibrary.org/obo/",
    "owl": OWL.base,
    "prov": PROV.base,
    "rdf": RDF.base,
    "rdfs": RDFS.base,
    "schema": "http://schema.org/",
    "sh": SH.base,
    "skos": SKOS.base,
    "void": VOID.base,
    "wd": "http://www.wikidata.org/entity/",
    "wdt": "http://www.wikidata.org/prop/direct/",
    "xsd": XSD.base,
}

CLUE_KINDS = ("subject-subject", "object-subject", "object-object", "unique-object", "unique-subject")

LABELS = (
    RDFS.label,
    SKOS.prefLabel,
    FREEBASE["type.object.name"],
    "<http://schema.org/name>",
    "<https://schema.org/name>",
    "<http://xmlns.com/foaf/0.1/name>",
)
ALIASES = (
    SKOS.altLabel,
    SKOS.hiddenLabel,
    FREEBASE["common.topic.alias"],
    "<http://dbpedia.org/ontology/alias>",
    "<http://schema.org/alternateName>",
    "<https://schema.org/alternateName>",
)
TYPES = (RDF.type, FREEBASE["type.object.type"], "<http://www.wikidata.org/prop/direct/P31>")

_BOOKKEEPING = (
    *LABELS,
    *ALIASES,
    *TYPES,
    *(f"<{namespace.base}" for namespace in (ITSRDF, KGP, OWL, PROV, RDF, RDFS, SH, VOID, WIKIBASE)),
    f"<{FREEBASE.base}type.",
    "<http://rdf.freebase.com/key/",
    "<http://dbpedia.org/ontology/wikiPage",
    "<http://www.openlinksw.com/",
    "<http://www.w3.org/ns/sparql-service-description#",
)


def is_bookkeeping(relation: str) -> bool:
    """Whether the relation states types, names, schema, provenance or page links rather than facts."""
    return relation.startswith(_BOOKKEEPING) or relation.endswith("seeAlso>")  # DBpedia has several
