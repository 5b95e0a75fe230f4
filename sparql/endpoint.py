"""A graph behind a SPARQL 1.1 endpoint."""

import json
import re
from email.message import Message
from functools import cached_property
from math import isqrt
from typing import Any

import polars as pl
import pyoxigraph as ox

from kgpop.errors import StoreError
from kgpop.shapes.terms import escape_iri, literal
from kgpop.sparql.graph import Capped, Graph, TooLarge
from kgpop.sparql.templates import update
from kgpop.sparql.transport import Refused, Transport


class EndpointGraph(Graph):
    values_batch = 1_000
    write_batch = 1_000

    def __init__(
        self, url: str, update_url: str | None, timeout: float, source: str | None, target: str | None
    ) -> None:
        self._queries = Transport(url, timeout)
        # Oxigraph and Fuseki take updates next to their query address.
        self._updates = Transport(update_url or re.sub(r"/query(?=$|\?)", "/update", url), timeout)
        self._rows_allowed = 1
        super().__init__(self._queries.name, source, target)

    def _rows(self, query: str) -> pl.DataFrame:
        rows, headers = self._fetch(query)
        if len(rows) >= int(headers.get("X-SPARQL-MaxRows", len(rows) + 1)) or self._is_cap(len(rows)):
            raise Capped(f"{self.name} cuts its answers at {len(rows):,} rows", rows)
        return rows

    def _is_cap(self, count: int) -> bool:
        """Some servers cap rows and do not say so. Ask for more made-up rows than the answer had."""
        if count >= self._rows_allowed:
            numbers = " ".join(map(str, range(isqrt(2 * count) + 1)))
            probe = f"SELECT ?a WHERE {{ VALUES ?a {{ {numbers} }} VALUES ?b {{ {numbers} }} }}"
            self._rows_allowed = max(self._rows_allowed, len(self._fetch(probe)[0]))
        return count >= self._rows_allowed

    def _fetch(self, query: str) -> tuple[pl.DataFrame, Message]:
        body, headers = self._send(self._queries, query)
        try:
            answer = json.loads(body)
            bindings = answer["results"]["bindings"]
            columns = {
                name: [_spell(row[name]) if name in row else None for row in bindings]
                for name in answer["head"]["vars"]
            }
        except (ValueError, LookupError, TypeError):
            if body.lstrip().startswith(b"{"):
                # Oxigraph reports a time-out by appending text to a body that it has begun.
                raise TooLarge(f"{self.name} broke off its answer") from None
            kind = headers.get_content_type()
            raise StoreError(f"{self.name} answered with {kind}; is it a SPARQL endpoint?") from None
        return pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String)), headers

    def _send(self, transport: Transport, text: str) -> tuple[bytes, Message]:
        try:
            return transport.send(text)
        except TimeoutError as error:
            # Smaller requests help only if the server still answers at all.
            try:
                self._queries.send("ASK {}")
            except TimeoutError:
                raise StoreError(str(error)) from None
            raise TooLarge(str(error)) from None

    @cached_property
    def has_triple_terms(self) -> bool:
        try:
            self._fetch("SELECT ?a WHERE { VALUES ?a { 1 } FILTER (isTRIPLE(<<( <a:a> <a:a> <a:a> )>>)) }")
        except Refused:
            return False
        return True

    def insert(self, quads: pl.DataFrame) -> None:
        self._update(update("INSERT", quads))

    def delete(self, quads: pl.DataFrame) -> None:
        self._update(update("DELETE", quads))

    def drop(self, graph: str) -> None:
        self._update(f"DROP SILENT GRAPH {graph}")

    def _update(self, text: str) -> None:
        try:
            self._send(self._updates, text)
        except Refused as error:
            raise StoreError(
                f"{error}. It refuses the update: check --update-url and --graph,"
                " or hand over the file that `--dry-run -o FILE.ru` writes"
            ) from None


def _spell(term: dict[str, Any]) -> str:
    kind, value = term["type"], term["value"]
    if kind == "uri":
        return f"<{escape_iri(value)}>"
    if kind == "bnode":
        return f"_:b{value.encode().hex()}"  # Virtuoso's labels are not legal ones
    if kind == "triple":
        return f"<<( {' '.join(_spell(value[part]) for part in ('subject', 'predicate', 'object'))} )>>"
    if "xml:lang" in term:
        return str(ox.Literal(value, language=term["xml:lang"]))
    return literal(value) + (f"^^<{escape_iri(term['datatype'])}>" if "datatype" in term else "")
