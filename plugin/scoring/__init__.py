"""Weights and confidences. They are computed on integer arrays and know nothing of RDF."""
