"""What a gate knows of its graph, and what it looks up for each batch."""
