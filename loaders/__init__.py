"""Readers of dumps, candidates and labels, one module a format."""
