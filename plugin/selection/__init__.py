"""The integer program, and whom each triple loses to. It works on integer arrays and knows nothing of RDF."""
