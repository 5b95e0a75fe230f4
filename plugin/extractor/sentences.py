"""Sentences, from JSON Lines with or without mention spans, or from plain text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pyoxigraph as ox

from kgpop.files import FilePath
from kgpop.loaders.json_values import json_values
from kgpop.loaders.streams import Source, open_source
from kgpop.shapes.terms import ABSOLUTE_IRI, digest, escape_iri, mint

LONGEST_SENTENCE = 10_000
# A stop after one or two letters is more often an abbreviation's.
_END = re.compile(r"(?<=[。！？])|(?<=[^\s.]{3}[.!?])\s+(?=[^\sa-z])")
_STOP = re.compile(r"[。！？]|[.!?](\s|$)")
_WRAPPED_WIDTHS = range(40, 133)

Span = tuple[int, int]


@dataclass(frozen=True)
class Sentence:
    source: str
    text: str
    spans: list[Span] | None
    """None where the mentions are yet to be spotted."""


def read_sentences(path: FilePath) -> list[Sentence]:
    with open_source(path) as source:
        is_json = source.suffix in ("json", "jsonl", "ndjson") or source.head.lstrip().startswith(b"{")
        sentences = []
        for line, sentence in _from_json(source) if is_json else _from_text(source):
            if len(sentence.text) > LONGEST_SENTENCE:
                raise source.error(f"a sentence is longer than {LONGEST_SENTENCE:,} characters", line)
            sentences.append(sentence)
    if not sentences:
        raise source.error("there are no sentences in it")
    return list({(sentence.source, sentence.text): sentence for sentence in sentences}.values())


def _from_text(source: Source) -> Iterator[tuple[int, Sentence]]:
    for number, line in _unwrapped([line.strip() for line in source.lines()]):
        for text in filter(None, map(str.strip, _END.split(line))):
            yield number, Sentence(_source_iri(None, text), text, None)


def _unwrapped(lines: list[str]) -> Iterator[tuple[int, str]]:
    """A line of prose goes on in the next if it has no stop, and the next word would not have fitted on it."""
    width, start = max(map(len, lines), default=0), 0
    has_stops = 4 * sum(map(bool, map(_STOP.search, lines))) > len(list(filter(None, lines)))
    for n, (line, following) in enumerate(zip(lines, [*lines[1:], ""], strict=False)):
        is_full = width in _WRAPPED_WIDTHS and len(line) + 1 + len(following.partition(" ")[0]) > width
        if not (has_stops and line and following and not _STOP.match(line[-1]) and (is_full or following[0].islower())):
            yield start + 1, " ".join(lines[start : n + 1])
            start = n + 1


def _from_json(source: Source) -> Iterator[tuple[int, Sentence]]:
    for line, value in json_values(source):
        for record in value if isinstance(value, list) else [value]:
            try:
                fields = _lowered(record)
                text, mentions = fields["text"].encode().decode(), fields.get("mentions")
                spans = None if mentions is None else sorted({_span(mention, text) for mention in mentions})
                yield line, Sentence(_source_iri(fields.get("id"), text), text, spans)
            except (AttributeError, KeyError, OverflowError, TypeError, ValueError):
                cause = "expected `text`, and optionally an `id` and `mentions` with a `start` and `end` in the text"
                raise source.error(cause, line) from None


def _lowered(record: dict[str, Any]) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in record.items()}


def _span(mention: dict[str, Any], text: str) -> Span:
    start, end = (int(float(_lowered(mention)[key])) for key in ("start", "end"))
    if not 0 <= start < end <= len(text):
        raise ValueError
    return start, end


def _source_iri(name: str | None, text: str) -> str:
    name = digest(text, 12) if name is None else name.strip()
    return str(ox.NamedNode(escape_iri(name) if re.match(ABSOLUTE_IRI, name) else mint("urn:sentence:", name)))
