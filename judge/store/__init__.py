"""Run folders and their format version."""
