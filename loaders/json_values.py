"""The JSON in a file: one value, one a line, or some amid a language model's prose, fences and thoughts."""

import ast
import io
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

from kgpop.loaders.streams import Source

# How an object, or a list of more than numbers, starts. Brackets in prose seldom do so.
START = re.compile(r"""\{\s*(?:["'}]|\Z)|\[\s*(?:["'{\[\]]|\Z)""")
_THOUGHTS = re.compile(r"(?s)<(think|thinking|reasoning)>.*?</\1>|\A(?:(?!<think>).)*?</think>")
_HEAD = 200_000
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, strict=False)


@dataclass(frozen=True)
class BadLine:
    cause: str


def json_values(source: Source) -> Iterator[tuple[int, Any]]:
    """Each value with its first line. Numbers keep their digits. A bad line of JSON Lines costs only itself."""
    pieces, head = source.text(), ""
    while len(head) < _HEAD and (piece := next(pieces, None)) is not None:
        head += piece
    try:
        if _is_lines(source, head):
            yield from _by_line(source, chain([head], pieces))
        else:
            yield from _amid_prose(source, _without_thoughts(source, "".join(chain([head], pieces))))
    except RecursionError:
        raise source.error("the JSON is nested too deeply") from None


def _is_lines(source: Source, text: str) -> bool:
    lines = [line.strip() for line in text[:_HEAD].split("\n", 50)[:50] if line.strip()]
    whole = sum(line[0] + line[-1] in ("{}", "[]") and not isinstance(_line(line), BadLine) for line in lines)
    # Anything else on the first line opens a list around the lines, or is prose before them.
    starts_whole = bool(lines) and lines[0][0] + lines[0][-1] in ("{}", "[]")
    return whole >= len(lines) / 2 and starts_whole and (whole > 1 or source.suffix in ("jsonl", "ndjson"))


def _by_line(source: Source, pieces: Iterable[str]) -> Iterator[tuple[int, Any]]:
    """Each piece of the text has whole lines."""
    cut_off = None
    for number, line in enumerate((line for piece in pieces for line in io.StringIO(piece, newline="\n")), 1):
        if line := line.strip().lstrip("\ufeff"):
            cut_off = None
            if not line.startswith("```"):
                if isinstance(value := _line(line), BadLine) and line[0] in "{[" and line[-1] not in "}]":
                    cut_off = source.error(f"{value.cause}; the file may be cut off", number)
                yield number, value
    if cut_off:
        raise cut_off


def _line(line: str) -> Any:
    try:
        return _DECODER.decode(line)
    except json.JSONDecodeError as error:
        try:  # OpenNRE's files hold Python's dictionaries
            return ast.literal_eval(line) if line.startswith("{'") else BadLine(f"this is not valid JSON ({error.msg})")
        except (ValueError, SyntaxError, TypeError, MemoryError):
            return BadLine(f"this is not valid JSON ({error.msg})")


def _without_thoughts(source: Source, text: str) -> str:
    if not text.lstrip().startswith(("{", "[")) and ("</think" in text or "</reasoning>" in text):
        text = _THOUGHTS.sub(lambda thought: "\n" * thought[0].count("\n"), text)
    if text.lstrip().startswith("<think"):
        raise source.error("its <think> block never ends, so the answer is cut off")
    return text


def _amid_prose(source: Source, text: str) -> Iterator[tuple[int, Any]]:
    line, start, end = 1, 0, 0
    while found := START.search(text, end):
        line, start = line + text.count("\n", start, found.start()), found.start()
        try:
            value, end = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise source.error(f"this is not valid JSON ({error.msg})", error.lineno) from None
        yield line, value
    if not end and text.strip():
        raise source.error("there is no JSON object or list in it")
