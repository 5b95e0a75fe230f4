"""One graph interface over Oxigraph, endpoints and rdflib, and the queries that run on it."""
