"""A graph behind a SPARQL 1.1 endpoint."""

import json
import re
import uuid
from collections.abc import Sequence
from contextlib import AbstractContextManager
from email.message import Message
from functools import cached_property
from math import isqrt
from typing import Any

import polars as pl

from kgpop.errors import StoreError
from kgpop.shapes.terms import iri_as_spelled, literal
from kgpop.shapes.vocabulary import XSD
from kgpop.sparql.failures import Failed, Malformed, Refused, Unavailable
from kgpop.sparql.graph import Capped, Graph, TooLarge
from kgpop.sparql.lock import EndpointLock
from kgpop.sparql.obstacles import find_obstacles
from kgpop.sparql.transport import Transport

_USUAL_CAP = 10_000


class EndpointGraph(Graph):
    values_batch = 1_000
    write_batch = 1_000
    is_remote = is_portable = True

    def __init__(
        self, url: str, update_url: str | None, timeout: float, source: str | None, target: str | None
    ) -> None:
        self._queries = Transport(url, timeout)
        # Oxigraph and Fuseki take updates next to their query address.
        self._updates = Transport(update_url or re.sub(r"/query(?=$|[?#])", "/update", url), timeout)
        self._rows_allowed = 1
        super().__init__(self._queries.name, source, target)
        self._lock = EndpointLock(self, self._update, timeout)

    def __getstate__(self) -> dict[str, Any]:
        """Workers only read."""
        return {name: value for name, value in super().__getstate__().items() if name not in ("_updates", "_lock")}

    def rows(self, query: str) -> pl.DataFrame:
        rows, headers = self._fetch(query)
        if len(rows) >= int(headers.get("X-SPARQL-MaxRows", len(rows) + 1)) or self._is_cap(len(rows)):
            raise Capped(f"{self.name} cuts its answers at {len(rows):,} rows", rows)
        return rows

    def pass_through(self, query: str, accept: str, graphs: Sequence[str]) -> tuple[bytes, str]:
        body, headers = self._queries.send(query, accept)
        return body, headers.get_content_type()

    @cached_property
    def row_cap(self) -> int | None:
        return self._rows_allowed if self._is_cap(_USUAL_CAP) else None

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
            answer, number = json.loads(body), uuid.uuid4().hex[:12]
            bindings = answer["results"]["bindings"]
            columns = {
                name: [_spell(row[name], number) if name in row else None for row in bindings]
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
        except Failed:
            raise
        except (TimeoutError, Unavailable) as error:
            # Smaller requests help only if the server still answers at all.
            try:
                self._queries.send("ASK {}")
            except (TimeoutError, StoreError):
                raise StoreError(str(error)) from None
            raise TooLarge(str(error)) from None

    def _takes(self, pattern: str) -> bool:
        """Whether the server knows a feature. One that fails on any query is an error, not a no."""
        try:
            self._fetch(f"SELECT ?a WHERE {{ {pattern} }} LIMIT 1")
        except (Refused, Failed):
            self._fetch("SELECT ?a WHERE { VALUES ?a { 1 } }")
            return False
        return True

    @cached_property
    def has_named_graphs(self) -> bool:
        return self._takes("GRAPH ?a { <urn:kgpop:nothing> <urn:kgpop:nothing> ?b }")

    @cached_property
    def has_triple_terms(self) -> bool:
        return self._takes("VALUES ?a { 1 } FILTER (isTRIPLE(<<( <a:a> <a:a> <a:a> )>>))")

    @cached_property
    def takes_illegal_iris(self) -> bool:
        return self._takes("VALUES ?a { <http://a/[1]> }")

    @cached_property
    def rewrites_literals(self) -> bool:
        echo = self._fetch(f'SELECT ?a WHERE {{ VALUES ?a {{ "1"^^{XSD.int} }} }}')[0]
        return XSD.int not in echo.item()

    def obstacles(self, terms: pl.Series) -> dict[str, str]:
        return find_obstacles(self, terms)

    def locked(self) -> AbstractContextManager[None]:
        return self._lock.held()

    def update(self, text: str) -> None:
        self._lock.confirm()
        self._update(text)

    def _update(self, text: str) -> None:
        try:
            self._send(self._updates, text)
        except Refused as error:
            raise (TooLarge if isinstance(error, Malformed) else StoreError)(
                f"{error}. It refuses the update: check --update-url and --graph,"
                " or hand over the file that `--dry-run -o FILE.ru` writes"
            ) from None


def _spell(term: dict[str, Any], answer: str) -> str:
    kind, value = term["type"], term["value"]
    if kind == "uri":
        return iri_as_spelled(value)
    if kind == "bnode":
        # A label holds within one answer only. Virtuoso's are not legal ones.
        return f"_:a{answer}x{value.encode().hex()}"
    if kind == "triple":
        return f"<<( {' '.join(_spell(value[part], answer) for part in ('subject', 'predicate', 'object'))} )>>"
    if term.get("xml:lang"):
        tag = "-".join(re.findall("[a-z0-9]+", term["xml:lang"].lower()))
        direction = f"--{term['its:dir']}" if term.get("its:dir") in ("ltr", "rtl") else ""
        return f"{literal(value)}@{tag if tag[:1].isalpha() else 'und'}{direction}"
    return literal(value) + (f"^^{iri_as_spelled(term['datatype'])}" if "datatype" in term else "")
