"""The one place where a preset becomes a strategy."""

from typing import Literal

from kgpop.errors import InputError
from kgpop.paper.settings import Paper
from kgpop.strategy import Strategy

Preset = Literal["default", "paper"] | Paper


def strategy_for(preset: Preset) -> Strategy:
    if preset == "default":
        from kgpop.default import Default

        return Default()
    if preset == "paper" or isinstance(preset, Paper):
        from kgpop.paper.strategies import RelationRequirements

        return RelationRequirements(preset if isinstance(preset, Paper) else Paper())
    raise InputError(f"there is no preset {preset!r}; choose default or paper")
