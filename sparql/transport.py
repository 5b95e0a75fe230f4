"""HTTP requests to a SPARQL endpoint: authentication, retries, and errors that keep secrets out."""

import os
import re
import time
from email.message import Message
from email.utils import mktime_tz, parsedate_tz
from http.client import HTTPException
from typing import Any
from urllib import request
from urllib.error import HTTPError
from urllib.parse import unquote, urlsplit

import tenacity
from SPARQLWrapper import JSON, POST, SPARQLWrapper

from kgpop.errors import InputError, StoreError
from kgpop.sparql.graph import TooLarge

ATTEMPTS = 4
LONGEST_PAUSE = 300


class Unavailable(StoreError):
    """A failure that may pass."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Failed(Unavailable, TooLarge):
    """An internal error or a broken answer: that is also how servers give up on a large query."""


class Refused(StoreError):
    """The server does not take the request as it is written."""


class _NoRedirects(request.HTTPRedirectHandler):
    """Following one turns an update into a GET that writes nothing, and can leak credentials."""

    def redirect_request(self, *arguments: Any, **options: Any) -> None:
        return None


def _pause(state: tenacity.RetryCallState) -> float:
    assert state.outcome is not None
    return float(max(getattr(state.outcome.exception(), "retry_after", 0), 0.1 * 3**state.attempt_number))


def display(url: str) -> str:
    """The URL without the parts that can hold a secret."""
    return re.sub(r"(?<=//).*@", "", url).partition("?")[0]


class Transport:
    def __init__(self, url: str, timeout: float) -> None:
        self.name, self.timeout = display(url), timeout
        try:
            parts = urlsplit(url)
            _ = parts.port
        except ValueError:
            raise InputError(f"{self.name} is not a valid URL") from None
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise InputError(f"{self.name} is not an http or https URL")
        self.url = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
        self.user = unquote(parts.username or "") or os.environ.get("KGPOP_USER", "")
        self.password = unquote(parts.password or "") or os.environ.get("KGPOP_PASSWORD", "")
        self.token = os.environ.get("KGPOP_TOKEN", "").strip()

    @tenacity.retry(
        retry=tenacity.retry_if_exception_type(Unavailable),
        stop=tenacity.stop_after_attempt(ATTEMPTS),
        wait=_pause,
        reraise=True,
    )
    def send(self, text: str) -> tuple[bytes, Message]:
        """Post a query or an update. Every update of kgpop's is idempotent, so a retry is safe."""
        try:
            with self._opener().open(self._request(text), timeout=self.timeout) as response:
                if response.status == 206 or response.headers.get("X-SQL-State") == "S1TAT":
                    raise TooLarge(f"{self.name} ran out of time and gave a partial answer")
                return response.read(), response.headers
        except HTTPError as error:
            with error:
                raise self._failure(error) from None
        except (OSError, HTTPException, ValueError) as error:
            cause = getattr(error, "reason", error)
            if isinstance(cause, TimeoutError):
                raise TimeoutError(f"{self.name} gave no answer within {self.timeout:g} s") from None
            if isinstance(cause, HTTPException | ConnectionResetError | BrokenPipeError):
                raise Failed(f"{self.name} broke off its answer") from None
            raise StoreError(f"{self.name} cannot be reached: {self.redact(str(cause))}") from None

    def _request(self, text: str) -> request.Request:
        wrapper = SPARQLWrapper(self.url, returnFormat=JSON, agent="kgpop")
        wrapper.setMethod(POST)
        wrapper.setOnlyConneg(True)
        wrapper.setQuery(text)
        if self.token:
            wrapper.addCustomHttpHeader("Authorization", f"Bearer {self.token}")
        # SPARQLWrapper's own send follows redirects, and its digest login replaces urllib's global opener.
        return wrapper._createRequest()

    def _opener(self) -> request.OpenerDirector:
        if not self.user:
            return request.build_opener(_NoRedirects)
        passwords = request.HTTPPasswordMgrWithDefaultRealm()
        passwords.add_password(None, self.url, self.user, self.password)
        logins = request.HTTPDigestAuthHandler(passwords), request.HTTPBasicAuthHandler(passwords)
        return request.build_opener(_NoRedirects, *logins)

    def _failure(self, error: HTTPError) -> StoreError:
        message = f"{self.name} answered HTTP {error.code}"
        if 300 <= error.code < 400:
            address = self.redact(display(error.headers.get("Location", "another address")))
            return StoreError(f"{message}, a redirect to {address}; give the endpoint's own URL")
        if error.code == 401:
            return StoreError(f"{message}: check KGPOP_USER and KGPOP_PASSWORD, or KGPOP_TOKEN")
        message += f": {self.redact(_excerpt(error))[:300] or error.reason}"
        if error.code in (429, 502, 503):
            pause = _seconds(error.headers.get("Retry-After", "0"))
            if pause > LONGEST_PAUSE:
                return StoreError(f"{message}; it asks to wait {pause:.0f} s")
            return Unavailable(message, pause)
        if error.code in (408, 413, 414, 504):
            return TooLarge(message)
        return Failed(message) if error.code == 500 else Refused(message)

    def redact(self, text: str) -> str:
        """Servers echo requests in their errors."""
        text = re.sub(r"\b(Basic|Bearer|Digest) \S{8,}", r"\1 ***", text)
        for secret in filter(None, (self.password, self.token, urlsplit(self.url).query)):
            text = text.replace(secret, "***")
        return text


def _excerpt(error: HTTPError) -> str:
    try:
        return error.read(4096).decode(errors="replace").strip().partition("\n")[0]
    except (OSError, HTTPException):
        return ""


def _seconds(retry_after: str) -> float:
    if date := parsedate_tz(retry_after):
        return mktime_tz(date) - time.time()
    return float(retry_after) if retry_after.isdecimal() else 0
