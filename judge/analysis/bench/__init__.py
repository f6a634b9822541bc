"""A benchmark's figures, as pure functions of what its results package holds."""
