"""Statements in nested data, be it JSON or the objects of an extraction library.

No library is known by name. Whatever has a subject, a predicate and an object is a statement.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from kgpop.loaders.fields import TRIPLE_FIELDS, Fields, key_of, keys_of, match_fields, states_triples, words
from kgpop.loaders.json_values import BadLine
from kgpop.loaders.objects import as_dict, as_text, is_nested, joined_tokens, plain, spanned
from kgpop.loaders.records import Node, Record, Records, is_node_header
from kgpop.loaders.surroundings import NODE_LISTS, Surroundings, read_node
from kgpop.loaders.tables import Table

_STATEMENT_LISTS = frozenset(
    words("""triples triplets candidates relations relationships facts edges links statements
    openie kbp openietriple kbptriple""")
)
_NO_STATEMENTS = frozenset(
    (*NODE_LISTS, *words("tokens token tokenizedtext spans ner windows mentions entitymentions corefs"))
)
_EMPTY_RESULTS = frozenset((*_NO_STATEMENTS, "sentences", "sentence"))
"""What an extractor's result still has when it has found no statement."""
_DETAILS = ("properties", "metadata", "attributes")
_MOST_IN_A_ROW = 7
_EXPECTED = "expected a subject, a predicate and an object"


class NestedReader:
    def __init__(self, fields: Fields) -> None:
        self.records, self._fields = Records(fields), fields

    def add(self, line: int, value: Any) -> None:
        if isinstance(value, BadLine):
            self.records.add(line, {"problem": value.cause})
        elif type(value) is dict and (keys := self._flat_keys(value)):
            self.records.add(line, {name: value[key].strip() or None for name, key in keys.items()})
        elif _is_listed_node(value):
            node = read_node(value)
            self.records.nodes[node.id or ""] = node
        else:
            found = list(self._walk(value, Surroundings(), is_expected=True))
            for item, record in enumerate(found, 1):
                self.records.add(line, {**record, "item": str(item)} if len(found) > 1 else record)

    def add_rows(self, names: list[str], rows: Iterable[Sequence[Any]]) -> None:
        """The rows of a data frame."""
        if not states_triples(match_fields(names, self._fields)) and is_node_header(names, self._fields):
            self.records.add_table(Table(names, ((0, [as_text(cell) or "" for cell in row]) for row in rows)))
            return
        for number, row in enumerate(rows, 1):
            self.add(number, dict(zip(names, row, strict=True)))

    def _flat_keys(self, value: dict[Any, Any]) -> dict[str, Any] | None:
        """The key of each field of a statement that is all text, as most are. It needs no walk."""
        keys = keys_of(value, self._fields)
        return keys if states_triples(keys) and {*map(type, value.values())} == {str} else None

    def _walk(self, value: Any, around: Surroundings, *, is_expected: bool) -> Iterable[Record]:
        """Where a statement `is_expected`, anything else is a bad record."""
        if isinstance(value := plain(value), dict):
            keys = keys_of(value, self._fields)
            if states_triples(keys) and not any(_is_statement_list(key, value[key]) for key in keys.values()):
                return self._statements(value, keys, around)
            return self._container(value, around, is_expected=is_expected)
        if isinstance(value, list) and _is_classified_pair(value):
            pair, (relation, score) = value
            return self._walk({**pair, "predicate": relation, "confidence": score}, around, is_expected=is_expected)
        if isinstance(value, list) and self._is_row(value):
            return self._row(value, around)
        if isinstance(value, list) and (not value or any(map(is_nested, value))):
            return (record for item in value for record in self._walk(item, around, is_expected=is_expected))
        return [{"problem": f"{_EXPECTED}, not {str(value)[:60]}"}] if is_expected else []

    def _is_row(self, items: list[Any]) -> bool:
        """Whether the list is one statement, rather than several."""
        if not 3 <= len(items) <= min(_MOST_IN_A_ROW, len(self._fields)):
            return False
        first, middle = as_dict(items[0]), plain(items[1])
        if isinstance(middle, dict):  # a relation between two nodes
            return len(items) == 3 and "label" in middle and "name" in first and not _has_ends(first)
        return not isinstance(middle, list) and not states_triples(keys_of(first, TRIPLE_FIELDS))

    def _row(self, items: list[Any], around: Surroundings) -> Iterable[Record]:
        cells = dict(zip(self._fields, items, strict=False))
        keys = {name: name for name in cells}
        if relation := as_dict(items[1]):
            cells |= {"predicate": relation.get("label"), "properties": relation.get("properties")}
        return self._statements(cells, keys, around)

    def _statements(self, value: dict[Any, Any], keys: dict[str, Any], around: Surroundings) -> list[Record]:
        """One for each object, where a model has listed several."""
        cells = {name: value[key] for name, key in keys.items()}
        for inner in (as_dict(value[key]) for key in _DETAILS if key in value):
            cells = {name: inner[key] for name, key in keys_of(inner, self._fields).items()} | cells
        subjects, objects = (_nodes(cells.pop(end), keys[end], value) for end in ("subject", "object"))
        if "text" not in cells and "text" not in around.context:
            cells["text"] = joined_tokens(value)
        details: Record = {name: text for name, cell in cells.items() if (text := as_text(cell))}
        return [
            around.statement(details, subject, node)
            for subject in subjects
            for node in objects
            if not around.is_plumbing(details.get("predicate"), subject, node)
        ]

    def _container(self, value: dict[Any, Any], around: Surroundings, *, is_expected: bool) -> Iterator[Record]:
        parts = {key_of(key): plain(item) for key, item in value.items() if is_nested(item)}
        around, is_empty = around.within(value, parts), True
        for key, part in _with_statements(parts).items():
            is_list = _is_statement_list(key, part)
            is_empty &= not is_list
            for item in self._items(part, is_list=is_list):
                for record in self._walk(item, around, is_expected=is_list):
                    is_empty = False
                    yield record
        given = {name: key for name, key in keys_of(value, TRIPLE_FIELDS).items() if key != "source"}
        found_nothing = not _EMPTY_RESULTS.isdisjoint((*parts, *as_dict(parts.get("metadata"))))
        if is_empty and (len(given) >= 2 or (is_expected and not found_nothing)):
            problem = f"{_EXPECTED}, and its keys are {', '.join(map(str, value))[:200]}"
            yield {"problem": problem, **{name: as_text(value[key]) for name, key in given.items()}}

    def _items(self, part: Any, *, is_list: bool) -> Iterable[Any]:
        """Under an unknown key, a list of plain values is no statement."""
        if isinstance(part, dict) or (is_list and self._is_row(part)):
            return [part]
        return part if is_list else filter(is_nested, part)


def _with_statements(parts: dict[str, Any]) -> dict[str, Any]:
    """The parts of a container that may hold statements, each of those once."""
    parts = {
        key: part
        for key, part in parts.items()
        if key not in _NO_STATEMENTS and not key.endswith(("dependencies", "clusters"))
    }
    if isinstance(parts.get("candidates"), dict):  # what a retriever offered
        del parts["candidates"]
    if isinstance(by_id := parts.get("relations"), dict):  # its triplets repeat these without their details
        parts |= {"relations": list(by_id.values()), "triplets": []}
    if isinstance(by_subject := parts.get("graphdict"), dict):
        parts["graphdict"] = [[subject, *pair] for subject, pairs in by_subject.items() for pair in plain(pairs) or ()]
    if "relations" in parts and not any(map(is_nested, parts.get("edges", ()))):  # only the names of relations
        parts.pop("edges", None)
    return parts


def _nodes(value: Any, key: object, statement: dict[Any, Any]) -> list[Node]:
    if isinstance(value := plain(value), dict) and "pos" in value and not value.get("name"):
        value = value | {"name": spanned(statement, value["pos"])}
    if not isinstance(value, list):
        return [read_node(value)]
    if len(value) == 4 and all(str(offset).isdigit() for offset in value[:2]) and not str(value[2]).isdigit():
        return [Node(as_text(value[3]))]  # a span: start, end, label and text
    return [Node(as_text(value))] if key_of(key).endswith("text") or not value else [*map(read_node, value)]


def _has_ends(value: dict[Any, Any]) -> bool:
    return not keys_of(value, TRIPLE_FIELDS).keys().isdisjoint(("subject", "object"))


def _is_classified_pair(items: list[Any]) -> bool:
    """A classifier's input, and its answer of a relation and a score."""
    if len(items) != 2 or not isinstance(items[0], dict) or not isinstance(items[1], list | tuple):
        return False
    return len(items[1]) == 2 and keys_of(items[0], TRIPLE_FIELDS).keys() == {"subject", "object"}


def _is_listed_node(value: Any) -> bool:
    """KGX has its nodes in a file of their own."""
    return isinstance(value, dict) and "category" in value and "id" in value and not _has_ends(value)


def _is_statement_list(key: object, value: Any) -> bool:
    return type(value) is list and key_of(key) in _STATEMENT_LISTS
