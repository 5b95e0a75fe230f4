"""An entailment model's opinion of whether a text states a triple. It needs the `verify` extra."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from kgpop.errors import InputError
from kgpop.evidence import Case
from kgpop.loaders.statements import GIVEN_NAMES
from kgpop.secrets import shown
from kgpop.shapes.arrays import Floats, Ints, greatest, ranks
from kgpop.shapes.literals import Literal
from kgpop.shapes.terms import TRIPLE, local_name

MOST_CHECKS = 1_500
_TEXTS_EACH = 2
_LONGEST_INPUT, _BATCH = 256, 16
SUREST = 6.0
"""Log-odds beyond this mean no more."""


class Verifier:
    def __init__(self, name: str) -> None:
        """`name` is a model of the Hugging Face hub, or a folder."""
        try:
            import transformers
        except ImportError:
            raise InputError('--verify needs transformers: run `pip install ".[verify]"` in the clone') from None
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.name = name
        try:
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            classifiers = transformers.AutoModelForSequenceClassification
            self._model = classifiers.from_pretrained(name, trust_remote_code=False).eval()
        except (OSError, ValueError, ImportError) as error:
            cause = shown(str(error).strip().partition("\n")[0])
            raise InputError(f"--verify {shown(name)}: the model cannot be loaded: {cause}") from None
        labels = {label.lower(): number for number, label in self._model.config.id2label.items()}
        if "entailment" not in labels:
            raise InputError(f"--verify {shown(name)}: this is no entailment model, as it has no such label")
        self._entailment = labels["entailment"]

    def check(self, case: Case, candidates: Ints) -> tuple[Ints, Floats]:
        """The first of the candidates that have a text, and the log-odds that one of their best texts states each."""
        said, place = case.testimony, np.full(len(case.triples), len(candidates))
        place[candidates] = np.arange(len(candidates))
        rows = case.batch.stated(said.row).select("text", *TRIPLE, *GIVEN_NAMES).with_row_index("statement")
        rows = rows.drop_nulls("text").unique(["text", *TRIPLE], keep="first", maintain_order=True)
        statements = rows["statement"].to_numpy()
        owner, clarity = said.candidate[statements], (case.shown.ends * (2 + case.shown.relation))[statements]
        wanted = np.flatnonzero((ranks(owner, clarity) < _TEXTS_EACH) & (place[owner] < len(candidates)))
        wanted = wanted[np.argsort(place[owner[wanted]], kind="stable")[:MOST_CHECKS]]
        pairs = [(text, _sentence(terms, case.labels)) for _, text, *terms in rows[wanted].iter_rows()]
        checked, number = np.unique(owner[wanted], return_inverse=True)
        return checked, greatest(number, np.clip(self._odds(pairs), -SUREST, SUREST) + SUREST) - SUREST

    def _odds(self, pairs: list[tuple[str, str]]) -> Floats:
        import torch

        odds = np.zeros(len(pairs))
        for batch in _by_length(pairs):
            texts, claims = zip(*(pairs[n] for n in batch), strict=True)
            options: dict[str, Any] = {"padding": True, "truncation": True, "max_length": _LONGEST_INPUT}
            with torch.inference_mode():
                logits = self._model(
                    **self._tokenizer(list(texts), list(claims), return_tensors="pt", **options)
                ).logits
            odds[batch] = logits.softmax(1)[:, self._entailment].logit(1e-6).numpy()
        # The last digits depend on the padding, and so on the rest of the batch.
        return odds.round(2)


def _by_length(pairs: list[tuple[str, str]]) -> Iterator[list[int]]:
    order = sorted(range(len(pairs)), key=lambda n: len(pairs[n][0]) + len(pairs[n][1]))
    return (order[start : start + _BATCH] for start in range(0, len(order), _BATCH))


def _sentence(terms: list[str], labels: dict[str, list[str]]) -> str:
    subject, relation, value = (given or _name(term, labels) for term, given in zip(terms[:3], terms[3:], strict=True))
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", relation.rpartition(".")[2]).lower()
    if re.search(r"^(is|was|has) | (of|in|by|to|at|for|with|on)$", words):
        return f"{subject} {'' if re.match('(is|was|has) ', words) else 'is '}{words} {value}."
    return f"The {words} of {subject} is {value}."


def _name(term: str, labels: dict[str, list[str]]) -> str:
    if term[0] == '"':
        return Literal.parse(term).text
    return min(labels.get(term) or [local_name(term).replace("_", " ")], key=lambda name: not name.isascii())
