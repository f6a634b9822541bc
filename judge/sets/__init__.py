"""Loads golden sets, rubrics and the project that holds them."""
