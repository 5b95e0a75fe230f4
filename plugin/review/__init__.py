"""Self-contained HTML pages for curators."""
