"""Free, deterministic checks of a reply against its case."""
