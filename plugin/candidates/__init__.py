"""From statements as they were read to a batch of numbered candidates: names, values, links and verdicts."""
