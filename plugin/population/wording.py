"""What moved each confidence, in plain words."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from kgpop.arrays import Mask
from kgpop.population.context import Context
from kgpop.scoring.confidence import Scores
from kgpop.scoring.features import Features, Witness
from kgpop.shapes.roles import Role, role_numbers
from kgpop.shapes.terms import local_name

# What to say of a feature that counts against a candidate, and of one that counts for it.
_AGAINST = {
    "link": "its entity links are uncertain",
    "consistency": "other sentences about the same pair do not say so",
    "sentence": "its sentence gives the same relation a better partner",
    "rivals": "other candidates compete for the same single value",
    "focus": "the candidates mostly give its entities other relations",
    "reverse": "a candidate says something incompatible of the reversed pair",
    "clash": "the graph already links the pair by a relation that rarely goes with this one",
    "graph_fit": "its {side} is {tag} in the graph, which is rare for the {side} of a right {relation} candidate",
    "candidate_fit": "other candidates give its entities roles that rarely go with {relation}",
    "soft_roles": "its {side} is {tag} in the graph, and {side}s of {relation} {never} are",
    "soft_rival": "a stronger candidate makes its {side} {tag}, and {side}s of {relation} {never} are",
    "soft_limit": "its {side} has as many {relation} values as is usual, in the graph or from stronger candidates",
}
_FOR = {
    "repeats": "several statements support it",
    "habit": "its entities already take part in {relation} in the graph",
    "graph_fit": "its {side} is {tag} in the graph, which is typical of the {side} of a right {relation} candidate",
    "candidate_fit": "other candidates give its entities roles that go with {relation}",
}
_NOTABLE = 0.25


def role_phrase(role: Role) -> str:
    return f"{'an' if role.side else 'a'} {role}"


def evidence_phrases(context: Context, features: Features, scores: Scores, favoured: Mask) -> pl.Series:
    """The extractor's best score, and the strongest evidence for a favoured candidate or against another."""
    relations = context.encoding.relations.to_list()
    tags = [
        *map(role_phrase, role_numbers(relations)),
        *(f"of type {local_name(name)}" for name in context.surroundings.class_names),
    ]
    fit_for, fit_against = features.graph_fit[1:]
    against = {
        "graph_fit": fit_against,
        "soft_roles": features.soft_roles[1],
        "soft_rival": features.soft_rival[1],
        "soft_limit": features.soft_limit[1],
    }
    options = [(name, -1, phrase, against.get(name)) for name, phrase in _AGAINST.items()]
    options += [(name, 1, phrase, fit_for if name == "graph_fit" else None) for name, phrase in _FOR.items()]

    strongest, pick = np.full(len(favoured), _NOTABLE), np.full(len(favoured), -1)
    side, tag = np.zeros((2, len(favoured)), dtype=np.int64)
    for n, (name, sign, _, witness) in enumerate(options):
        # A soft clue is always worth naming, also where the candidate gets past it.
        relevant = (favoured == (sign > 0)) | name.startswith("soft")
        wins = relevant & (sign * scores.effects[name] > strongest) & (witness is None or witness.tag >= 0)
        strongest[wins], pick[wins] = sign * scores.effects[name][wins], n
        side[wins], tag[wins] = (witness.side[wins], witness.tag[wins]) if isinstance(witness, Witness) else (0, 0)

    keys = pl.DataFrame({"pick": pick, "side": side, "tag": tag, "relation": features.triples.relation})
    distinct = keys.filter(pl.col("pick") >= 0).unique()
    texts = [
        _phrase(context, options[n][2], Role(relations[r], s), tags, t, 2 * r + s) for n, s, t, r in distinct.rows()
    ]
    table = keys.join(
        distinct.with_columns(text=pl.Series(texts, dtype=pl.String)),
        on=keys.columns,
        how="left",
        maintain_order="left",
    )
    said = (
        pl.when(pl.Series(scores.unjudged))
        .then(pl.lit("its score is only a vote, and there is too little else to judge by"))
        .when(pl.Series(features.votes))
        .then(pl.lit("its score counts as a vote"))
        .otherwise(pl.format("the extractor's best score is {}", pl.Series(features.best.round(2))))
    )
    return table.select(pl.concat_str(said, "text", separator="; ", ignore_nulls=True)).to_series()


def _phrase(context: Context, template: str, role: Role, tags: Sequence[str], tag: int, number: int) -> str:
    overlap = context.rules.statistics.overlap
    seen = "{never}" in template and overlap[number, tag] > 0
    side = ("subject", "object")[role.side]
    return template.format(
        side=side, tag=tags[tag], relation=local_name(role.relation), never="rarely" if seen else "never"
    )
