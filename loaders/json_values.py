"""The JSON in a file: one value, one a line, or some amid a language model's prose, fences and thoughts."""

import ast
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from kgpop.loaders.streams import Source

# How an object, or a list of more than numbers, starts. Brackets in prose seldom do so.
START = re.compile(r"""\{\s*(?:["'}]|\Z)|\[\s*(?:["'{\[\]]|\Z)""")
_THOUGHTS = re.compile(r"(?s)<(think|thinking|reasoning)>.*?</\1>|\A(?:(?!<think>).)*?</think>")
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, strict=False)


@dataclass(frozen=True)
class BadLine:
    cause: str


def json_values(source: Source) -> Iterator[tuple[int, Any]]:
    """Each value with its first line. Numbers keep their digits. A bad line of JSON Lines costs only itself."""
    text = "".join(source.text())
    is_lines = _is_lines(source, text)
    try:
        yield from _by_line(source, text) if is_lines else _amid_prose(source, _without_thoughts(source, text))
    except RecursionError:
        raise source.error("the JSON is nested too deeply") from None


def _is_lines(source: Source, text: str) -> bool:
    lines = [line.strip() for line in text[:200_000].split("\n", 50)[:50] if line.strip()]
    whole = sum(line[0] + line[-1] in ("{}", "[]") and not isinstance(_line(line), BadLine) for line in lines)
    # Anything else on the first line opens a list around the lines, or is prose before them.
    starts_whole = bool(lines) and lines[0][0] + lines[0][-1] in ("{}", "[]")
    return whole >= len(lines) / 2 and starts_whole and (whole > 1 or source.suffix in ("jsonl", "ndjson"))


def _by_line(source: Source, text: str) -> Iterator[tuple[int, Any]]:
    lines = text.rstrip().split("\n")
    for number, line in enumerate(lines, 1):
        if (line := line.strip().lstrip("\ufeff")) and not line.startswith("```"):
            value = _line(line)
            if isinstance(value, BadLine) and number == len(lines) and line[0] in "{[" and line[-1] not in "}]":
                raise source.error(f"{value.cause}; the file may be cut off", number)
            yield number, value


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
