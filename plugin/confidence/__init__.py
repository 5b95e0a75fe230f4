"""From evidence to confidences."""
