"""Defaults that `kgpop --help` shows. This module imports nothing, so that it can do so at once."""

MIN_CONFIDENCE = 0.8
TIME_LIMIT = 120.0
VERIFIER = "cross-encoder/nli-deberta-v3-xsmall"
QUESTIONS = 100
PART_SIZE = 100_000
"""A larger batch is taken in parts."""
