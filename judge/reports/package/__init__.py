"""A benchmark's results package: writing it, showing it and verifying it."""
