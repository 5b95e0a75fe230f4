"""The one place where a preset becomes a strategy."""

from typing import Literal

from kgpop.confidence.model import ConfidenceModel, ModelInput, shipped_model
from kgpop.confidence.verifier import Verifier
from kgpop.errors import InputError
from kgpop.files import FilePath
from kgpop.paper.settings import Paper
from kgpop.settings import VERIFIER
from kgpop.strategy import Strategy

Preset = Literal["default", "paper"] | Paper


def strategy_for(preset: Preset, model: ModelInput | None = None, verify: bool | FilePath = False) -> Strategy:
    if preset == "default":
        from kgpop.default import Default

        if not isinstance(model, ConfidenceModel):
            model = shipped_model() if model is None else ConfidenceModel.load(model)
        return Default(model, Verifier(VERIFIER if verify is True else str(verify)) if verify else None)
    if model is not None or verify:
        raise InputError("--model and --verify go with the default preset")
    if preset == "paper" or isinstance(preset, Paper):
        from kgpop.paper.strategies import RelationRequirements

        return RelationRequirements(preset if isinstance(preset, Paper) else Paper())
    raise InputError(f"there is no preset {preset!r}; choose default or paper")
