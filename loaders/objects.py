"""Python objects of any library, seen as dictionaries, lists and text."""

import dataclasses
from collections.abc import Mapping
from typing import Any

_WORD_LISTS = ("tokens", "token", "tokenized_text")


def plain(value: Any) -> Any:
    """An object as a dictionary or a list, one level deep. An RDF term or any other single value stays as it is."""
    if value is None or isinstance(value, str | int | float | dict | list):
        return value
    if isinstance(value, tuple):
        # A named tuple that is long enough may be a statement, whatever its fields are called.
        return value._asdict() if hasattr(value, "_asdict") and len(value) < 3 else list(value)
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "ListFields"):  # a protocol buffer
        return {field.name: list(item) if _is_repeated(item) else item for field, item in value.ListFields()}
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(value, "tolist"):
        return value.tolist()
    return dict(vars(value)) if getattr(value, "__dict__", None) and not hasattr(value, "isoformat") else value


def _is_repeated(item: Any) -> bool:
    return hasattr(item, "__len__") and not isinstance(item, str | bytes)


def as_dict(value: Any) -> dict[Any, Any]:
    """Empty for what has no keys."""
    return found if isinstance(found := plain(value), dict) else {}


def is_nested(value: Any) -> bool:
    return isinstance(plain(value), dict | list)


def as_text(cell: Any) -> str | None:
    """None for an empty cell."""
    if type(cell) is str:
        return cell.strip() or None
    if hasattr(cell, "n3"):
        from kgpop.shapes.rdflib_terms import from_rdflib

        return str(from_rdflib(cell))
    if isinstance(cell := plain(cell), dict):
        return as_text(cell.get("name") or cell.get("label") or cell.get("type") or cell.get("id"))
    if isinstance(cell, list):
        return " ".join(filter(None, map(as_text, cell))) or None
    if cell is None or str(cell) in ("<NA>", "NaT") or cell != cell:  # pandas' ways to leave a cell empty
        return None
    return str(cell).lower() if isinstance(cell, bool) else str(cell).strip() or None


def joined_tokens(value: dict[Any, Any]) -> str | None:
    """The text of the value's list of tokens, if it has one."""
    tokens = next((plain(value[key]) for key in _WORD_LISTS if key in value), None)
    return "".join(map(_word, map(plain, tokens))).strip() or None if isinstance(tokens, list) else None


def spanned(value: dict[Any, Any], span: Any) -> str | None:
    """The characters of the value's text, or its tokens, from one offset to another."""
    if not (isinstance(span := plain(span), list) and len(span) == 2 and all(str(n).isdecimal() for n in span)):
        return None
    within = slice(*map(int, span))
    if isinstance(text := value.get("text"), str):
        return as_text(text[within])
    return as_text(tokens[within]) if isinstance(tokens := plain(value.get("token")), list) else None


def _word(token: Any) -> str:
    if isinstance(token, dict):
        return f"{token.get('originalText') or token.get('word') or ''}{token.get('after', ' ')}"
    return f"{token} "
