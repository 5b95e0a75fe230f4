"""The integer program. It works on integer arrays and knows nothing of RDF."""
