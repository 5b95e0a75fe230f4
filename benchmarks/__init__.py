"""Timings and quality figures, with their baselines. See docs/benchmarks.md."""
