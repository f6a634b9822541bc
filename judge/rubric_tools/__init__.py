"""What a rubric author runs: lint, prompt previews, trials of anchors, and diffs."""
