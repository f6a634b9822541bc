"""Tools that make a golden set, or look it over."""
