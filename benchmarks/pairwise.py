"""The papers' models as they are written: a row for each pair of conflicting choices."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import combinations, product

Triple = tuple[str, str, str]
Role = tuple[str, int]


@dataclass
class Model:
    """Maximise over binaries. A row is (variables with +1, variables with -1, upper bound)."""

    weights: list[float] = field(default_factory=list)
    rows: list[tuple[list[int], list[int], int]] = field(default_factory=list)

    def variable(self, weight: float) -> int:
        self.weights.append(weight)
        return len(self.weights) - 1

    def both(self, a: int, b: int, weight: float) -> int:
        """A variable that is 1 exactly when both others are."""
        joint = self.variable(weight)
        self.rows += [([joint], [a], 0), ([joint], [b], 0), ([a, b], [joint], 1)]
        return joint


def role_sets(graph: Iterable[Triple]) -> dict[Role, dict[str, int]]:
    """For each role, its entities and how many values each has."""
    roles: dict[Role, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    for subject, relation, value in graph:
        for side, entity in enumerate((subject, value)):
            if not entity.startswith('"'):
                roles[relation, side][entity] += 1
    return dict(roles)


def relation_model(
    graph: Iterable[Triple], weights: dict[Triple, float], alpha: float | None = None, threshold: float = -3
) -> Model:
    """Chen et al. 2018, section 3.4: hard style, or soft with `alpha`."""
    roles, model, holders = role_sets(graph), Model(), defaultdict(lambda: defaultdict(list))
    for (subject, relation, value), weight in weights.items():
        variable = model.variable(weight)
        for side, entity in enumerate((subject, value)):
            if (relation, side) in roles and not entity.startswith('"'):
                holders[entity][relation, side].append(variable)
    unique = {role for role, counts in roles.items() if list(counts.values()).count(1) / sum(counts.values()) > 0.8}
    scores: dict[tuple[Role, Role], float] = {}
    hard = set()
    for held in holders.values():
        model.rows += [(group, [], 1) for role, group in held.items() if role in unique and len(group) > 1]
        for a, b in combinations(sorted(held), 2):
            if (a, b) not in scores:
                shared = len(roles[a].keys() & roles[b].keys())
                scores[a, b] = math.log((shared / len(roles[a]) + shared / len(roles[b])) / 2) if shared else -math.inf
            if scores[a, b] < threshold and alpha != 0:
                for x, y in product(held[a], held[b]):
                    if alpha is None or scores[a, b] == -math.inf:
                        hard.add((min(x, y), max(x, y)))
                    elif x != y:
                        model.rows.append(([x, y], [model.variable(alpha * scores[a, b])], 1))
    model.rows += [([x, y], [], 1) if x != y else ([x], [], 0) for x, y in sorted(hard)]
    return model


def joint_model(
    links: dict[str, dict[str, float]],
    pairs: dict[tuple[str, str], dict[str, float]],
    preference: Callable[[str, Role], float],
    conflict: Callable[[Role, Role], bool],
) -> Model:
    """Chen et al. 2014, equations 1 to 15, where a relation also needs both of its mentions linked."""
    model, linked, holders = Model(), defaultdict(dict), defaultdict(list)
    for mention, scores in links.items():
        for entity in sorted(scores, key=lambda name: -scores[name])[:2]:
            linked[mention][entity] = model.variable(4 * scores[entity])
        model.rows.append((list(linked[mention].values()), [], 1))
    for ends, scores in pairs.items():
        scores = {"NA": max(1 - sum(scores.values()), 0), **scores}
        chosen = {name: model.variable(scores[name]) for name in sorted(scores, key=lambda name: -scores[name])[:3]}
        model.rows.append((list(chosen.values()), [], 1))
        chosen.pop("NA", None)
        for (relation, variable), (side, mention) in product(chosen.items(), enumerate(ends)):
            model.rows.append(([variable], list(linked[mention].values()), 0))
            for entity, link in linked[mention].items():
                model.both(variable, link, preference(entity, (relation, side)))
                holders[entity].append(((relation, side), variable, link))
    for held in holders.values():
        for (a, x, link_a), (b, y, link_b) in combinations(held, 2):
            if conflict(a, b):
                shared = link_a if link_a == link_b else model.both(link_a, link_b, 0)
                model.rows.append(([x, y, shared], [], 2) if x != y else ([x, shared], [], 1))
    return model


def on_cbc(model: Model, seconds: float = 60) -> tuple[float | None, bool]:
    """The best objective found, and whether it is proven."""
    import mip

    if not model.rows:
        return sum(weight for weight in model.weights if weight > 0), True
    solver = mip.Model(sense=mip.MAXIMIZE, solver_name=mip.CBC)
    solver.verbose, solver.max_mip_gap = 0, 1e-7
    x = [solver.add_var(obj=weight, var_type=mip.BINARY) for weight in model.weights]
    for plus, minus, bound in model.rows:
        solver.add_constr(mip.LinExpr([x[n] for n in plus + minus], [1] * len(plus) + [-1] * len(minus), -bound, "<"))
    status = solver.optimize(max_seconds=seconds)
    return solver.objective_value, status == mip.OptimizationStatus.OPTIMAL


def on_highs(model: Model, seconds: float = 60) -> tuple[float | None, bool]:
    """SciPy's `milp` is HiGHS."""
    import numpy as np
    from scipy.optimize import LinearConstraint, milp
    from scipy.sparse import csr_array

    if not model.rows:
        return sum(weight for weight in model.weights if weight > 0), True
    cells = [
        (row, n, sign)
        for row, (plus, minus, _) in enumerate(model.rows)
        for sign, part in ((1, plus), (-1, minus))
        for n in part
    ]
    rows, columns, signs = np.array(cells).T
    matrix = csr_array((signs, (rows, columns)), shape=(len(model.rows), len(model.weights)))
    constraint = LinearConstraint(matrix, ub=[bound for _, _, bound in model.rows])
    options = {"time_limit": seconds, "mip_rel_gap": 1e-7}
    result = milp(-np.array(model.weights), constraints=constraint, integrality=1, bounds=(0, 1), options=options)
    return None if result.fun is None else -result.fun, result.status == 0


def on_cp_sat(model: Model, seconds: float = 60) -> tuple[float | None, bool]:
    from ortools.sat.python import cp_model

    program, solver = cp_model.CpModel(), cp_model.CpSolver()
    x = [program.new_bool_var("") for _ in model.weights]
    for plus, minus, bound in model.rows:
        program.add(sum(x[n] for n in plus) - sum(x[n] for n in minus) <= bound)
    program.maximize(cp_model.LinearExpr.weighted_sum(x, [round(weight * 10_000) for weight in model.weights]))
    solver.parameters.max_time_in_seconds = seconds
    status = solver.solve(program)
    return solver.objective_value / 10_000 if status != cp_model.UNKNOWN else None, status == cp_model.OPTIMAL
