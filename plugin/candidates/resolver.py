"""Statements with names, as statements with the graph's own terms."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np
import polars as pl

from kgpop.candidates.ends import End, EndReader, Failure, Reading, as_plain_iri
from kgpop.candidates.finder import MOST_NAMESAKES
from kgpop.candidates.names import Names
from kgpop.candidates.new_entities import NewEntities
from kgpop.candidates.predicates import PredicateReader
from kgpop.candidates.schema import MAY_EDIT_ONTOLOGY, edits_ontology
from kgpop.loaders.side_files import MapEntry
from kgpop.loaders.statements import DETAILS, GIVEN_NAMES
from kgpop.shapes.arrays import Ints, parts
from kgpop.shapes.columns import SHORT, distinct, mapped, matching, nulls, scattered, those_matching, with_columns
from kgpop.shapes.literals import Literal, canonical
from kgpop.shapes.names import Name
from kgpop.shapes.roles import Side
from kgpop.shapes.terms import NAME, TRIPLE, as_iri, digest, frame, mint
from kgpop.shapes.vocabulary import ITSRDF, KGP, OWN, RDF
from kgpop.sparql.census import Census
from kgpop.sparql.graph import Graph

FAILURES = ("names", "relations", "values", "records")
_UNMATCHED = Failure("names", "matches no entity of the graph")
_BARE_IRI = r"^\?(https?://|urn:)"
_ENDS = [[f"{end}{part}" for part in ("", "_type", "_id")] for end in ("subject", "object")]


@dataclass
class _Statement:
    ends: tuple[End, End]
    predicate: str
    given_predicate: str
    source: str | None
    text: str | None
    readings: tuple[Reading, ...] = ()
    failure: Failure | None = None

    def mention(self, side: Side, options: tuple[str, ...]) -> str:
        """A name is one mention throughout its source."""
        context = self.source or " ".join((self.predicate, *(end.term for end in self.ends)))
        base = f"{OWN.base}mention:{digest(context + str(options), 8)}:"
        return f"<{mint(base, self.ends[side].term.removeprefix(NAME))}>"


class Resolver:
    """It serves one batch, and its labels."""

    def __init__(self, graph: Graph, names: Names, new_entity_base: str | None, mapping: list[MapEntry]) -> None:
        self._graph, self._names = graph, names
        self._ends, self.predicates = EndReader(names), PredicateReader(names, mapping)
        self._new_entities = NewEntities(new_entity_base, names.entities) if new_entity_base else None

    def resolve(self, rows: pl.DataFrame, census: Census | None = None) -> pl.DataFrame:
        """The rows with terms for names, and with a `problem` and its kind of `failure` where none can be written.

        A literal gets the one spelling of its value, and its own as `spelling`. A name that several entities
        share becomes a mention, and rows for its links are added.
        """
        rows = with_columns(
            rows, **{name: nulls(len(rows)) for name in (*DETAILS, *GIVEN_NAMES, "problem") if name not in rows.columns}
        )
        rows = with_columns(rows, failure=mapped(rows["problem"], lambda _: "records"))
        rows = self._bracketed(rows) if len(rows) > SHORT else rows
        if len(unread := self._unread(rows)):
            rows = self._with_terms(rows, unread)
        return self._checked(self._names.spellings.respelled(rows, census))

    @property
    def descriptions(self) -> dict[str, list[tuple[str, str]]]:
        return self._new_entities.descriptions if self._new_entities else {}

    def _bracketed(self, rows: pl.DataFrame) -> pl.DataFrame:
        """A statement of three plain IRIs needs only their brackets, which is far faster than reading it as names."""
        is_plain = matching(rows["predicate"], _BARE_IRI) & ~matching(rows["problem"], "")
        if not is_plain.any():
            return rows

        def links_entities(predicate: str) -> bool:
            if not (term := as_plain_iri(predicate)) or not self.predicates.stands_for(predicate, term):
                return False
            return self._names.habits[term].takes_entities

        is_plain &= (
            mapped(rows["predicate"].set(pl.Series(~is_plain), None), links_entities, pl.Boolean)
            .fill_null(False)
            .to_numpy()
        )
        terms = {part: mapped(rows[part].set(pl.Series(~is_plain), None), as_plain_iri) for part in TRIPLE}
        is_done = terms["subject"].is_not_null() & terms["object"].is_not_null()
        return with_columns(rows, **{part: terms[part].zip_with(is_done, rows[part]) for part in TRIPLE})

    def _unread(self, rows: pl.DataFrame) -> Ints:
        """The rows that have a name, or that touch the ontology."""
        needs_look = matching(rows["predicate"], rf"^\?|{MAY_EDIT_ONTOLOGY}")
        for end in ("subject", "object"):
            needs_look = needs_look | matching(rows[end], r"^\?")
            if schema := self._names.schema.terms:
                needs_look |= mapped(rows[end], schema.__contains__, pl.Boolean).to_numpy()
        return np.flatnonzero(needs_look & ~matching(rows["problem"], ""))

    def _with_terms(self, rows: pl.DataFrame, unread: Ints) -> pl.DataFrame:
        # New entities are made for all of their spellings at once.
        pieces, links = parts(len(unread), least=len(unread) * bool(self._new_entities)), set[tuple[str, str, str]]()
        terms = pl.concat(
            self._read(rows if len(unread[some]) == len(rows) else rows[unread[some]], links) for some in pieces
        )
        rows = with_columns(rows, **{column.name: scattered(rows[column.name], unread, column) for column in terms})
        if links:
            rows = pl.concat([rows, frame(links).with_columns(confidence=1.0, scored=True)], how="diagonal")
        return rows

    def _read(self, cells: pl.DataFrame, links: set[tuple[str, str, str]]) -> pl.DataFrame:
        subjects, objects = (map(End, *(cells[name].to_list() for name in names)) for names in _ENDS)
        others = (cells[name].to_list() for name in ("predicate", "predicate", "source", "text"))
        statements = list(map(_Statement, zip(subjects, objects, strict=True), *others))
        for statement in statements:
            self._read_relation(statement)
        self._names.habits.fetch(one.predicate for one in statements if not one.failure and one.ends[1].term[0] == NAME)
        for statement in statements:
            self._read_ends(statement)
        made = self._make_entities(statements)
        return frame(
            (self._terms(one, made, links) for one in statements), (*TRIPLE, *GIVEN_NAMES, "failure", "problem")
        )

    def _read_relation(self, statement: _Statement) -> None:
        subject, value = statement.ends
        if isinstance(found := self.predicates.read(statement.predicate, value.term), Failure):
            statement.failure = found
        else:
            statement.predicate = found.relation
            statement.ends = (value, subject) if found.is_inverted else (subject, value)

    def _read_ends(self, statement: _Statement) -> None:
        if statement.failure:
            return
        if not edits_ontology(statement.predicate):
            subject, value = statement.ends = self._ends.rejoined(*statement.ends, statement.predicate)
            statement.readings = (
                self._ends.read(subject, statement.predicate, Side.SUBJECT, statement.text),
                self._ends.read(value, statement.predicate, Side.OBJECT, statement.text),
            )
        stated_class = statement.readings[Side.OBJECT] if statement.predicate == RDF.type else ""
        if edits_ontology(statement.predicate, stated_class):
            statement.failure = Failure("relations", "it would edit the ontology")
        elif statement.ends[0].term[0] == '"':
            statement.failure = Failure("relations", "its relation is turned round, and a literal cannot be a subject")
        else:
            statement.failure = next((one for one in statement.readings if isinstance(one, Failure)), None)

    def _make_entities(self, statements: list[_Statement]) -> dict[Name, str | Failure]:
        if not self._new_entities:
            return {}
        names, classes = Counter[Name](), defaultdict[Name, Counter[str]](Counter)
        for statement in statements:
            for end, reading in zip(statement.ends, () if statement.failure else statement.readings, strict=False):
                if isinstance(reading, Name):
                    names[reading] += 1
                    classes[reading].update(filter(None, [end.type and self._ends.finder.class_named(end.type)]))
        return self._new_entities.make(names, classes)

    def _terms(
        self, statement: _Statement, made: dict[Name, str | Failure], links: set[tuple[str, str, str]]
    ) -> tuple[str | None, ...]:
        """The triple, its given names, and the kind and cause of its failure. Its mentions' links go to `links`."""
        terms, failure = [end.term for end in statement.ends], statement.failure
        for side, reading in zip(Side, statement.readings, strict=False):
            if isinstance(reading, str):
                terms[side] = reading
            elif isinstance(reading, Name):
                if isinstance(entity := made.get(reading, _UNMATCHED), str):
                    terms[side] = entity
                else:
                    failure = failure or entity._replace(cause=f"its {side.name.lower()} {entity.cause}")
            elif not isinstance(reading, Failure) and not statement.failure:
                terms[side] = mention = statement.mention(side, reading)
                options = reading if len(reading) <= MOST_NAMESAKES else ()
                links |= {
                    (mention, RDF.type, KGP.Mention),
                    *((mention, ITSRDF.taIdentRef, entity) for entity in options),
                }
        given = statement.ends[0].term, statement.given_predicate, statement.ends[1].term
        names = (term.removeprefix(NAME) if term[0] == NAME and not as_iri(term[1:]) else None for term in given)
        return terms[0], statement.predicate, terms[1], *names, *(failure or (None, None))

    def _checked(self, rows: pl.DataFrame) -> pl.DataFrame:
        marked_literals = those_matching(rows["object"], r'^".*[^"]$')
        faults = {term: fault for term in marked_literals if (fault := Literal.parse(term).fault)}
        terms = distinct(pl.concat([rows[part] for part in TRIPLE]), in_order=False)
        faults |= self._graph.obstacles(terms.filter(~terms.is_in(list(faults))) if faults else terms)
        if faults:
            found = pl.coalesce(f"its {part} " + pl.col(part).replace_strict(faults, default=None) for part in TRIPLE)
            is_value = pl.col("object").is_in([term for term in faults if term[0] == '"'])
            kind = pl.when(is_value).then(pl.lit("values")).otherwise(pl.lit("names"))
            rows = rows.with_columns(
                problem=pl.coalesce("problem", found),
                failure=pl.coalesce("failure", pl.when(found.is_not_null()).then(kind)),
            )
        value = canonical(rows["object"]) if marked_literals else rows["object"]
        if value.equals(rows["object"]):
            return with_columns(rows, spelling=nulls(len(rows)))
        return rows.with_columns(value, spelling=pl.when(pl.col("object") != value).then("object"))
