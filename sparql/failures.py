"""What an endpoint's error means: whether to wait, to ask for less, or to give up."""

import html
import json
import re
import time
from collections.abc import Callable
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from http.client import HTTPException
from urllib.error import HTTPError

from kgpop.errors import StoreError
from kgpop.secrets import shown
from kgpop.sparql.graph import TooLarge

LONGEST_PAUSE = 300
# Blazegraph repeats the whole query before it names the cause.
_MOST_READ = 1 << 20
# Fuseki, RDF4J and GraphDB say so with 503, QLever with 429, and Blazegraph with 500.
_TIMED_OUT = re.compile(r"(?i)timed? ?out|took too long|query (was )?(cancell?ed|interrupted)")


class Unavailable(StoreError):
    """A failure that may pass."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Failed(Unavailable, TooLarge):
    """An internal error or a broken answer: that is also how servers give up on a large query."""


class Refused(StoreError):
    """The server does not take the request."""


class Malformed(Refused, TooLarge):
    """HTTP 400, which servers answer both to what they cannot parse and to what is too long for them."""


def failure_of(error: HTTPError, name: str, redact: Callable[[str], str]) -> StoreError:
    message = f"{name} answered HTTP {error.code}"
    if 300 <= error.code < 400:
        address = redact(shown(error.headers.get("Location", "another address")).partition("?")[0])
        return StoreError(f"{message}, a redirect to {address}; give the endpoint's own URL")
    if error.code == 401:
        return StoreError(f"{message}: check KGPOP_USER and KGPOP_PASSWORD, or KGPOP_TOKEN")
    cause = redact(_cause(error) or str(error.reason))[:300]
    message += f": {cause}"
    if error.code in (408, 413, 414, 504) or (error.code in (429, 500, 503) and _TIMED_OUT.search(cause)):
        return TooLarge(message)
    if error.code in (429, 502, 503):
        pause = _seconds(error.headers.get("Retry-After", "0"))
        if pause > LONGEST_PAUSE:
            return StoreError(f"{message}; it asks to wait {pause:.0f} s")
        return Unavailable(message, pause)
    if error.code == 500:
        return Failed(message)
    return Malformed(message) if error.code == 400 else Refused(message)


def _cause(error: HTTPError) -> str:
    """The line of the body that says what went wrong."""
    try:
        body = error.read(_MOST_READ).decode(errors="replace").strip()
    except (OSError, HTTPException):
        return ""
    if body.startswith("{"):
        with suppress(ValueError, RecursionError):
            fields = json.loads(body)
            keys = ("exception", "detailedMessage", "message", "detail", "error")
            body = next((str(fields[key]) for key in keys if fields.get(key)), body)
        return " ".join(body.split())
    if body.startswith("<"):
        return " ".join(html.unescape(re.sub(r"(?is)<(style|script)\b.*?</\1>|<[^<>]*>", " ", body[:20_000])).split())
    exception = re.search(r"(?m)^(?:[\w.]+\.\w+Exception: )*[\w.]+\.(\w+Exception\b.*)", body)
    return exception[1] if exception else body.partition("\n")[0]


def _seconds(retry_after: str) -> float:
    if date := parsedate_tz(retry_after):
        return mktime_tz(date) - time.time()
    return float(retry_after) if retry_after.isdecimal() else 0
