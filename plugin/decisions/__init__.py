"""From confidences to decisions, their reasons, and the change that they ask of the graph."""
