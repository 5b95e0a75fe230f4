"""The routes: a JSON API, a SPARQL endpoint and the live review page."""

import tempfile
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import parse_qs

from fastapi import Depends, FastAPI, Request
from fastapi.responses import HTMLResponse, JSONResponse, Response
from pydantic import BaseModel, ConfigDict, Field

from kgpop.decisions.population import Population
from kgpop.errors import InputError, KgpopError
from kgpop.gate import Gate
from kgpop.server.guard import Guard
from kgpop.server.updates import Refused, check_query, inserted

# Never a bare string, which the gate would take for the name of a file.
Record = dict[str, Any] | list[Any]
_PAGES_KEPT = 20
_RDFLIB_DEFAULT = "urn:x-rdflib:default"
Share = Annotated[float, Field(ge=0, le=1)]


class Batch(BaseModel):
    model_config = ConfigDict(extra="forbid")

    candidates: list[Record] = Field(
        description="Records or lists, as in a JSON file of candidates.",
        examples=[[{"subject": "Ada Lovelace", "predicate": "birthPlace", "object": "London", "confidence": 0.93}]],
    )
    labels: list[Record] | None = Field(None, description="Triples with a `verdict`.")
    min_confidence: Share | None = None
    new_entities: str | None = Field(None, description="A namespace for the names that match nothing.")
    retract: bool = Field(False, description="Remove the graph's facts that are labelled wrong.")


class Decision(BaseModel):
    subject: str
    predicate: str
    object: str
    decision: str = Field(description="accepted, rejected or known")
    confidence: float
    weight: float
    reason: str
    clue: str | None
    lost_to: str | None
    links: str | None
    text: str | None
    extractor: str | None


class Answer(BaseModel):
    summary: dict[str, Any]
    decisions: list[Decision]


class Mark(BaseModel):
    triple: tuple[str, str, str] = Field(description="In N-Triples spelling, as in the decisions.")
    is_right: bool | None = Field(description="Null withdraws the verdict.")
    sampling: Share | None = None


class Writing(BaseModel):
    batch: str = Field(description="The name of the batch that the page showed.")
    min_confidence: Share | None = None


@dataclass
class _Shown:
    """The batch on the review page."""

    candidates: Any = ()
    options: dict[str, Any] = field(default_factory=dict)


def make_app(gate: Gate, candidates: Any, token: str | None) -> FastAPI:
    app = FastAPI(title="kgpop", version=version("kgpop"), docs_url=None, redoc_url=None)
    app.add_middleware(Guard, token=token)
    latest, seen = [_Shown(candidates)], dict[str, _Shown]()

    @app.exception_handler(KgpopError)
    def failed(_: Request, error: KgpopError) -> Response:
        status = 403 if isinstance(error, Refused) else 400 if isinstance(error, InputError) else 503
        return JSONResponse({"detail": str(error)}, status)

    @app.post("/judge", response_model=Answer)
    def judge(batch: Batch) -> Response:
        """Decide, and write nothing. The review page then shows this batch."""
        options = batch.model_dump(exclude={"candidates"})
        result, latest[0] = gate.judge(batch.candidates, **options), _Shown(batch.candidates, options)
        return _answer(result)

    @app.post("/populate", response_model=Answer)
    def populate(batch: Batch) -> Response:
        """Decide, and write the accepted triples as one run."""
        return _answer(gate.populate(batch.candidates, **batch.model_dump(exclude={"candidates"})))

    @app.get("/explain")
    def explain(subject: str, predicate: str, object: str) -> dict[str, Any]:
        """What stands behind a triple, or why it was left out."""
        return gate.explain(subject, predicate, object).summary

    @app.get("/sparql", operation_id="sparql_query")
    @app.post("/sparql", operation_id="sparql")
    def sparql(request: Request, body: Annotated[bytes, Depends(_body)]) -> Response:
        """SPARQL 1.1 Protocol. Queries pass through. INSERT DATA goes through the gate and gets the decisions."""
        form = _form(request, body)
        if "update" in form and request.method == "POST":
            with tempfile.TemporaryDirectory() as folder:
                (path := Path(folder, "update.nt")).write_bytes(inserted(form["update"][0]))
                return _answer(gate.populate(path))
        if "query" not in form:
            raise InputError("send a query, or an update by POST")
        graphs = [name for name in form.get("default-graph-uri", ()) if name != _RDFLIB_DEFAULT]
        check_query(query := form["query"][0])
        answer, media_type = gate.graph.pass_through(query, request.headers.get("accept", "*/*"), graphs)
        return Response(answer, media_type=media_type)

    @app.get("/", include_in_schema=False)
    def page() -> Response:
        shown = latest[0]
        result = gate.judge(shown.candidates, **shown.options)
        seen[result.change.fingerprint] = shown
        for old in list(seen)[:-_PAGES_KEPT]:
            seen.pop(old, None)
        # A page in another site's frame could be tricked into a click.
        headers = {"X-Frame-Options": "DENY", "Cache-Control": "no-store"}
        return HTMLResponse(result.page(gate.graph, live_as=result.change.fingerprint), headers=headers)

    @app.post("/marks")
    def mark(mark: Mark) -> None:
        """Put a verdict into the ledger."""
        gate.mark(mark.triple, mark.is_right, mark.sampling)

    @app.post("/write", include_in_schema=False)
    def write(writing: Writing) -> dict[str, object]:
        if not (shown := seen.get(writing.batch)):
            raise InputError("the server no longer has this page's batch; reload the page")
        options: dict[str, Any] = shown.options | {"min_confidence": writing.min_confidence}
        return gate.populate(shown.candidates, **options).summary

    return app


async def _body(request: Request) -> bytes:
    return await request.body()


def _form(request: Request, body: bytes) -> dict[str, list[str]]:
    try:
        text, form = body.decode(), parse_qs(request.url.query, errors="strict")
        media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
        if media_type in ("application/sparql-query", "application/sparql-update"):
            return form | {media_type.rpartition("-")[2]: [text]}
        return form | parse_qs(text, errors="strict")
    except UnicodeDecodeError:
        raise InputError("the request is not UTF-8") from None


def _answer(result: Population) -> Response:
    return JSONResponse({"summary": result.summary, "decisions": result.decisions.to_dicts()})
