"""Linear and integer programs on CBC, through python-mip."""

import time

import mip
import numpy as np

from kgpop.selection.linear import Program, Relaxation
from kgpop.shapes.arrays import Mask


def load_library() -> None:
    """Fail now if CBC cannot be loaded, so that this is not taken for a crash on some problem."""
    mip.Model(solver_name=mip.CBC)


def relax(program: Program, deadline: float) -> Relaxation | None:
    model = _model(program)
    model.lp_method = mip.LP_Method.DUAL
    if model.optimize(max_seconds=_left(deadline), relax=True) != mip.OptimizationStatus.OPTIMAL:
        return None
    prices = np.array([row.pi for row in model.constrs], dtype=float)
    return Relaxation(np.array([column.x for column in model.vars]), np.abs(prices))


def branch(program: Program, deadline: float, *, nodes: int, cuts: bool) -> tuple[Mask | None, float]:
    """The best solution that CBC finds, if any, and its bound on the optimum."""
    model = _model(program)
    model.max_mip_gap = 1e-9
    if not cuts:
        # Cuts and heuristics cost more than they save on all but the hardest of these small, tight models.
        model.cuts = model.preprocess = model.pump_passes = 0
    status = model.optimize(max_seconds=_left(deadline), max_nodes=nodes)
    if status not in (mip.OptimizationStatus.OPTIMAL, mip.OptimizationStatus.FEASIBLE):
        return None, np.inf
    chosen = np.array([column.x for column in model.vars]) > 0.5
    if (program.matrix @ chosen > program.bounds + 1e-6).any():
        return None, np.inf
    value = float(program.objective @ chosen)
    return chosen, value if status == mip.OptimizationStatus.OPTIMAL else max(value, model.objective_bound)


def _left(deadline: float) -> float:
    return max(deadline - time.time(), 0.01)


def _model(program: Program) -> mip.Model:
    model = mip.Model(sense=mip.MAXIMIZE, solver_name=mip.CBC)
    model.verbose, model.threads = 0, 1
    columns = [model.add_var(obj=weight, var_type=mip.BINARY) for weight in program.objective.tolist()]
    starts, coefficients = program.matrix.indptr.tolist(), program.matrix.data.tolist()
    variables = [columns[n] for n in program.matrix.indices.tolist()]
    for start, end, bound in zip(starts, starts[1:], program.bounds.tolist(), strict=False):
        model.add_constr(mip.LinExpr(variables[start:end], coefficients[start:end], -bound, "<"))
    return model
