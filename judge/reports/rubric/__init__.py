"""What the `judge rubric` commands print, as text and as JSON."""
