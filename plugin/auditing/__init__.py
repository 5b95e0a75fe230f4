"""Judge a graph's own facts."""
