"""Pure functions from stored records to estimates and decisions."""
