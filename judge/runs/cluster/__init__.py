"""Spreads agent turns and judging over Dask workers. The coordinator alone owns the store, cache and budget."""
