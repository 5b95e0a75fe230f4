"""A baseline entity linker and relation extractor."""
