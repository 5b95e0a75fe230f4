"""Graphs with values and with an ontology, and triples that break their rules."""

from kgpop.shapes.vocabulary import XSD


def typed(text, datatype):
    return f'"{text}"^^{XSD[datatype]}'


def day(year):
    return typed(f"{year}-06-01", "date")


# p0 was born in 1700, and each person has the one 30 places before as a parent.
PEOPLE = "".join(
    f":p{n} a :Person ; :born {day(1700 + n)} ; :died {day(1750 + n + n % 30)} ; :height 1.{50 + n % 45} ;"
    f" :home :town{n % 40} {f'; :parent :p{n - 30}' * (n >= 30)} .\n"
    for n in range(200)
) + "".join(f":town{n} a :Town ; :population {300 * (n + 1) ** 2} . :firm{n} a :Firm .\n" for n in range(40))
IMPOSSIBLE = {
    f"x height {typed(17.5, 'decimal')}": "each height is at least 0.5 and at most 5.9",
    f"x height {typed(-1.75, 'decimal')}": "each height is at least 0.5",
    f"town population {typed(-5, 'integer')}": "each population is at least 0 ",
    f"x born {typed(18790, 'gYear')}": "each born is at least -1000 and at most",
    f"y born {typed(-1879, 'gYear')}": "each born is at least -1000",
    'x home "1879"': "each home is an entity",
    "z height town1": "each height is a number",
    'z born "long ago"@en': "each born is a date",
    f"firm1 born {day(1800)}": "each subject of born with a class is of type Person",
    "p3 parent p199": "of an object of parent does not exceed that of its subject",
    "w parent w": "nothing is its own parent",
}

OWL_SCENE = """
:Human owl:disjointWith :Place ; rdfs:subClassOf [ owl:onProperty :mother ; owl:maxCardinality 1 ] .
:Girl rdfs:subClassOf :Human . :Site owl:equivalentClass :Place .
:Human rdfs:subClassOf [ owl:onProperty :eye ; owl:maxQualifiedCardinality 2 ; owl:onClass :Eye ] . :eye rdfs:range :Eye .
:spouse a owl:SymmetricProperty, owl:FunctionalProperty, owl:IrreflexiveProperty .
:raised a owl:AsymmetricProperty . :adopted rdfs:subPropertyOf :raised .
:worksFor a owl:FunctionalProperty ; rdfs:domain :Human . :employs owl:inverseOf :worksFor .
:ceoOf rdfs:subPropertyOf :worksFor . :loves owl:propertyDisjointWith :hates .
[] a owl:AllDisjointProperties ; owl:members (:nick :surname) .
:partOf a owl:TransitiveProperty, owl:IrreflexiveProperty . :hasPart owl:inverseOf :partOf .
:ann a :Girl ; :spouse :bob ; :worksFor :acme ; :mother :eve ; :loves :bob ; :nick "Ann" ; :eye :e1, :e2 .
:cat :raised :ann ; :adopted :dan . :anna owl:sameAs :ann . :ulm a :Site . :ulma owl:sameAs :ulm .
:beta :employs :dan . :eve :ceoOf :beta ; :hates :cat ; :surname "Eve" ; owl:differentFrom :cat .
:a :partOf :b . :c :hasPart :b . :c :partOf :d . :fay :mother :eve, :ann .
"""
BREAKING_OWL = {
    "bob spouse eve": "ann spouse bob",
    "dan spouse dan": None,
    "ann raised cat": "cat raised ann",
    "dan raised cat": "cat adopted dan",
    "beta employs ann": "ann worksFor acme",
    "dan worksFor acme": "beta employs dan",
    "eve worksFor acme": "eve ceoOf beta",
    "ulm ceoOf acme": "ulm type Site",
    "ulma worksFor beta": "ulm type Site",
    "anna worksFor gamma": "ann worksFor acme",
    "ann mother cat": "ann mother eve",
    "ann eye e3": "ann eye e1",
    "ann hates bob": "ann loves bob",
    'ann surname "Ann"': 'ann nick "Ann"',
    "d partOf a": "a partOf b",
    "a hasPart d": "a partOf b",
    "fay <http://www.w3.org/1999/02/22-rdf-syntax-ns#type> Girl": "fay mother ann",
    "dan <http://www.w3.org/2002/07/owl#sameAs> ann": "ann worksFor acme",
    "eve <http://www.w3.org/2002/07/owl#sameAs> cat": "eve differentFrom cat",
}

DATATYPES = """
:age rdfs:range [ owl:onDatatype xsd:integer ; owl:withRestrictions ( [ xsd:minInclusive 0 ] [ xsd:maxExclusive 150 ] ) ] .
:Code owl:equivalentClass [ owl:onDatatype xsd:string ; owl:withRestrictions ( [ xsd:pattern "[A-Z]+" ] [ xsd:maxLength 3 ] ) ] .
:code rdfs:range :Code . :seats rdfs:range xsd:nonNegativeInteger . :vip rdfs:subPropertyOf :seats .
:owner a owl:ObjectProperty . :bus :age 3 ; :code "AB" ; :seats 40 ; :vip 2 ; :owner :acme .
"""
