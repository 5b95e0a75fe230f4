"""SHACL validation reports, as a table and as RDF."""

import polars as pl

from kgpop.shapes.terms import literal
from kgpop.shapes.turtle import Prefixes

# `path` is Turtle, `message` plain text, and the rest are terms. Only `path` and `value` can be null.
RESULT = ("focus", "path", "value", "severity", "shape", "component", "message")


def report_document(results: pl.DataFrame) -> str:
    # Results share the node of a long path.
    paths = results["path"].filter(results["path"].str.starts_with("[ sh:alternativePath")).unique().sort()
    names = {path: f"_:path{n}" for n, path in enumerate(paths)}
    messages = results["message"].unique()
    fields = {
        "focusNode": pl.col("focus"),
        "resultPath": pl.col("path").replace(names),
        "value": pl.col("value"),
        "resultSeverity": pl.col("severity"),
        "sourceShape": pl.col("shape"),
        "sourceConstraintComponent": pl.col("component"),
        "resultMessage": pl.col("message").replace(messages, pl.Series(map(literal, messages), dtype=pl.String)),
    }
    lines = [f" ;\n  sh:{name} " + column for name, column in fields.items()]
    result = pl.concat_str(
        pl.lit("\n_:report sh:result [ a sh:ValidationResult"), *lines, pl.lit(" ] .\n"), ignore_nulls=True
    )
    return (
        f"{Prefixes([]).header()}\n_:report a sh:ValidationReport ; sh:conforms {str(results.is_empty()).lower()} .\n"
        + str(results.select(result.str.join("")).item())
        + "".join(f"\n{name} {path[2:-2]} .\n" for path, name in names.items())
    )
