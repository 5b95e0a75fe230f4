"""Options that several commands share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

import kgpop
from kgpop.paper.settings import BASELINES, CLUE_KINDS, STYLES, VARIANTS, Paper

Command = Callable[..., None]
Decorator = Callable[[Command], Command]

json_option = click.option("--json", "as_json", is_flag=True, help="Print the summary as one JSON object.")
ledger_option = click.option(
    "--ledger", metavar="FILE", help="The memory of statements and verdicts; a store has its own."
)
_GRAPH_OPTIONS = {
    "graph": click.option("--graph", metavar="IRI", help="Use this named graph, not the default graph."),
    "write_graph": click.option("--write-graph", metavar="IRI", help="Write to this named graph instead."),
    "update_url": click.option("--update-url", metavar="URL", help="Where the endpoint takes updates."),
    "timeout": click.option(
        "--timeout",
        type=click.FloatRange(0, 1e6, min_open=True),
        metavar="SECONDS",
        help="Wait this long for an endpoint.  [default: 120]",
    ),
}


def _paper_option(name: str, help: str, **settings: Any) -> Decorator:
    default = getattr(Paper(), name)
    shown = f"  [default: {' '.join(map(str, default)) if name == 'weights' else default}]" * (
        name not in ("clues", "baseline")
    )
    return click.option(f"--{name.replace('_', '-')}", help=f"Paper: {help}{shown}", **settings)


_PAPER_OPTIONS = {
    name: _paper_option(name, help, **settings)
    for name, help, settings in (
        ("style", "make type clues hard or soft.", {"type": click.Choice(STYLES)}),
        ("clues", "use only this kind of clue; repeatable.", {"type": click.Choice(CLUE_KINDS), "multiple": True}),
        ("conflict_threshold", "roles conflict when K or PMI is below this.", {"type": float}),
        ("unique_threshold", "a role is unique above this share.", {"type": click.FloatRange(0, 1)}),
        ("alpha", "the soft style's penalty factor; implies that style.", {"type": float}),
        ("top_relations", "relations kept for a pair in a sentence.", {"type": click.IntRange(1)}),
        ("min_score", "lower scores are dropped.", {"type": click.FloatRange(0, 1)}),
        ("baseline", "run a baseline in place of the model.", {"type": click.Choice(BASELINES)}),
        ("variant", "the joint model, for mentions.", {"type": click.Choice(VARIANTS, case_sensitive=False)}),
        ("top_links", "entities kept for a mention.", {"type": click.IntRange(1)}),
        ("weights", "of links, relations and preferences.", {"type": float, "nargs": 3}),
    )
}
MINING_SETTINGS = ("style", "clues", "conflict_threshold", "unique_threshold")


def _given(arguments: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    """Take the named options out of the arguments, and keep those that the user gave."""
    values = {name: arguments.pop(name) for name in names}
    return {name: value for name, value in values.items() if value not in (None, ())}


def graph_argument(*names: str) -> Decorator:
    """GRAPH and the named options, passed on as one `graph`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def wrapper(location: str, **arguments: Any) -> None:
            options = _given(arguments, names)
            command(graph=kgpop.Connection(location, **options), **arguments)

        decorated: Command = wrapper
        for name in reversed(names):
            decorated = _GRAPH_OPTIONS[name](decorated)
        return click.argument("location", metavar="GRAPH")(decorated)

    return decorate


def preset_options(names: tuple[str, ...] = tuple(_PAPER_OPTIONS)) -> Decorator:
    """--preset and the paper's named settings, passed on as one `preset`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def wrapper(preset: str, **arguments: Any) -> None:
            settings = _given(arguments, names)
            if settings and preset != "paper":
                raise click.UsageError(f"--{next(iter(settings)).replace('_', '-')} goes with --preset paper")
            if "alpha" in settings:
                settings.setdefault("style", "soft")
            command(preset=Paper(**settings) if preset == "paper" else preset, **arguments)

        decorated: Command = wrapper
        for name in reversed(names):
            decorated = _PAPER_OPTIONS[name](decorated)
        choice = click.Choice(["default", "paper"])
        return click.option("--preset", type=choice, default="default", help="`paper` is the published method.")(
            decorated
        )

    return decorate
