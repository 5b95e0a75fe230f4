"""Which terms of SHACL kgpop enforces, which it may pass over, and which it must refuse."""

from difflib import get_close_matches

import polars as pl

from kgpop.errors import InputError
from kgpop.shapes.terms import local_name
from kgpop.shapes.vocabulary import SH


def _terms(names: str) -> set[str]:
    return {SH[name] for name in names.split()}


CONSTRAINTS = _terms("""class datatype nodeKind minCount maxCount minExclusive minInclusive maxExclusive maxInclusive
    minLength maxLength pattern languageIn uniqueLang equals disjoint lessThan lessThanOrEquals not and or xone node
    property qualifiedValueShape closed hasValue in sparql""")
_SUPPORTED = CONSTRAINTS | _terms("""targetSubjectsOf targetObjectsOf targetClass targetNode path inversePath
    alternativePath zeroOrMorePath oneOrMorePath zeroOrOnePath severity message deactivated name description order group
    defaultValue flags ignoredProperties qualifiedMinCount qualifiedMaxCount qualifiedValueShapesDisjoint select
    prefixes declare prefix namespace""")
# Those of reports, of inference rules and of hints for tools.
_IGNORED = _terms("""conforms result focusNode resultPath value sourceShape sourceConstraint sourceConstraintComponent
    resultMessage resultSeverity detail shapesGraph shapesGraphWellFormed suggestedShapesGraph labelTemplate rule
    condition subject predicate object construct values nodes filterShape union intersection returnType
    resultAnnotation annotationProperty annotationValue annotationVarName""")
# Passing over one of these would let through what its author meant to keep out.
_EXTENSIONS = _terms("""target expression js parameter optional validator nodeValidator propertyValidator ask update
    entailment jsFunctionName jsLibrary jsLibraryURL""")


def check_terms(triples: pl.DataFrame, file: str, *, may_be_empty: bool) -> list[str]:
    """Refuse a shapes file that kgpop cannot enforce, and give the notes on any other."""
    used = {predicate for predicate in triples["predicate"].unique() if predicate in SH}
    if unknown := sorted(used - _SUPPORTED - _IGNORED):
        near = get_close_matches(local_name(unknown[0]), sorted(map(local_name, _SUPPORTED)), 1, 0.75)
        hint = f"; did you mean sh:{near[0]}?" if near and unknown[0] not in _EXTENSIONS else ""
        raise InputError(f"{file}: {_listed(unknown)} is not SHACL Core, so kgpop cannot enforce it{hint}")
    if not (used & _SUPPORTED or may_be_empty):
        raise InputError(f"{file}: there are no SHACL shapes in it")
    ignored = sorted(used & _IGNORED)
    return [f"{file}: these constrain nothing and are ignored: {_listed(ignored)}"] * bool(ignored)


def _listed(terms: list[str]) -> str:
    return ", ".join(f"sh:{local_name(term)}" for term in terms)
