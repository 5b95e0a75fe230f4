"""HTTP requests to a SPARQL endpoint: authentication, retries, and errors that keep secrets out."""

import base64
import os
import re
import socket
import ssl
from email.message import Message
from functools import cache
from http.client import HTTPException
from importlib.metadata import version
from typing import Any
from urllib import request
from urllib.error import HTTPError
from urllib.parse import quote, unquote, unquote_plus, urlencode, urlsplit

import tenacity
from SPARQLWrapper import SPARQLWrapper

from kgpop.errors import InputError, StoreError
from kgpop.secrets import shown
from kgpop.sparql.failures import Failed, Unavailable, failure_of
from kgpop.sparql.graph import TooLarge
from kgpop.workers import require_machine

ATTEMPTS = 4
# A shorter part of a query string is no secret, and hiding it would garble messages.
_SHORTEST_SECRET = 4
_LOOPBACK = re.compile(r"(.*\.)?localhost\.?|(127|0)[\d.]*|[0:]+1?")


class _NoRedirects(request.HTTPRedirectHandler):
    """Following one turns an update into a GET that writes nothing, and can leak credentials."""

    def redirect_request(self, *arguments: Any, **options: Any) -> None:
        return None


@cache
def _tls_context() -> ssl.SSLContext:
    """urllib would load all certificates anew for each request."""
    return ssl.create_default_context()


class _DigestLogin(request.HTTPDigestAuthHandler):
    was_asked_for = False

    def http_error_401(self, req: Any, fp: Any, code: int, msg: str, headers: Any) -> Any:
        if headers.get("WWW-Authenticate", "").lower().startswith("digest"):
            self.was_asked_for = True
            return super().http_error_401(req, fp, code, msg, headers)
        if req.get_header("Authorization", "").startswith("Basic"):  # Virtuoso challenges only a request without it
            req.remove_header("Authorization")
            return self.parent.open(req, timeout=req.timeout)
        return None


def _pause(state: tenacity.RetryCallState) -> float:
    assert state.outcome is not None
    return float(max(getattr(state.outcome.exception(), "retry_after", 0), 0.1 * 3**state.attempt_number))


@cache
def _product() -> str:
    return f"kgpop/{version('kgpop')}"


class Transport:
    """SPARQLWrapper describes the endpoint and tells queries from updates.

    It does not send them, since it would follow redirects and replace urllib's opener for the whole program.
    """

    def __init__(self, url: str, timeout: float) -> None:
        self.name, self.timeout = shown(url), timeout
        try:
            parts = urlsplit(url.strip())
            _ = parts.port
        except ValueError:
            raise InputError(f"{self.name} is not a valid URL; percent-encode any / ? or # in a password") from None
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise InputError(f"{self.name} is not an http or https URL")
        address = parts._replace(netloc=parts.netloc.rpartition("@")[2], fragment="").geturl()
        self.url = quote(address, safe="%/:?&=@[]+,;$!*'()~")
        self._user = unquote(parts.username or "") or os.environ.get("KGPOP_USER", "")
        self._password = unquote(parts.password or "") or os.environ.get("KGPOP_PASSWORD", "")
        self._token = os.environ.get("KGPOP_TOKEN", "").strip()
        self._basic = base64.b64encode(f"{self._user}:{self._password}".encode(errors="surrogateescape")).decode()
        self._wants_digest = False
        self._machine = socket.gethostname() if _LOOPBACK.fullmatch(parts.hostname) else None
        contact = quote(os.environ.get("KGPOP_CONTACT", "").strip(), safe=" @:/;,+?=&#~")
        self._agent = _product() + f" ({contact})" * bool(contact)
        if not (self._token.isascii() and self._token.isprintable()):
            raise InputError("KGPOP_TOKEN holds a line break or another character that a header cannot")

    @tenacity.retry(
        retry=tenacity.retry_if_exception_type(Unavailable),
        stop=tenacity.stop_after_attempt(ATTEMPTS),
        wait=_pause,
        reraise=True,
    )
    def send(self, text: str, accept: str = "application/sparql-results+json") -> tuple[bytes, Message]:
        """Post a query or an update. Every update of kgpop's is idempotent, so a retry is safe."""
        require_machine(self._machine)
        login = self._digest_login()
        try:
            with request.build_opener(_NoRedirects, request.HTTPSHandler(context=_tls_context()), login).open(
                self._request(text, accept), timeout=self.timeout
            ) as response:
                if response.status == 206 or response.headers.get("X-SQL-State") == "S1TAT":
                    raise TooLarge(f"{self.name} ran out of time and gave a partial answer")
                return response.read(), response.headers
        except HTTPError as error:
            with error:
                raise failure_of(error, self.name, self._redact) from None
        except (OSError, HTTPException, ValueError) as error:
            cause = getattr(error, "reason", error)
            if isinstance(cause, TimeoutError):
                raise TimeoutError(f"{self.name} gave no answer within {self.timeout:g} s") from None
            if isinstance(cause, HTTPException | ConnectionResetError | BrokenPipeError):
                raise Failed(f"{self.name} broke off its answer") from None
            raise StoreError(f"{self.name} cannot be reached: {self._redact(str(cause))}") from None
        finally:
            self._wants_digest |= login.was_asked_for

    def _request(self, text: str, accept: str) -> request.Request:
        wrapper = SPARQLWrapper(self.url, agent=self._agent)
        wrapper.setQuery(text[:1000])  # its form shows at the start, and finding it takes several passes
        is_update = wrapper.isSparqlUpdateRequest()
        headers = {"User-Agent": wrapper.agent, "Accept": "*/*" if is_update else accept}
        form = urlencode({"update" if is_update else "query": text}).encode()
        post = request.Request(wrapper.endpoint, form, headers)
        if self._token:
            post.add_unredirected_header("Authorization", f"Bearer {self._token}")
        elif self._user and not self._wants_digest:
            # Unasked, as some servers answer a stranger with 403, or with the public part of their data.
            post.add_unredirected_header("Authorization", f"Basic {self._basic}")
        return post

    def _digest_login(self) -> _DigestLogin:
        passwords = request.HTTPPasswordMgrWithDefaultRealm()
        if self._user:
            passwords.add_password(None, self.url, self._user, self._password)
        return _DigestLogin(passwords)

    def _redact(self, text: str) -> str:
        """Servers echo requests in their errors."""
        _, *pairs = re.split("[?;&]", self.url)
        parameters = [part for pair in pairs for part in (pair, pair.partition("=")[2])]
        secrets = {form for part in parameters for form in (part, unquote_plus(part)) if len(form) >= _SHORTEST_SECRET}
        secrets |= {self._password, quote(self._password, safe=""), self._token, self._basic * bool(self._user)}
        text = re.sub(r"\b(Basic|Bearer|Digest) \S{8,}", r"\1 ***", text)
        for secret in sorted(filter(None, secrets), key=len, reverse=True):
            text = text.replace(secret, "***")
        return text
