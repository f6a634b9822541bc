"""Bounds on input, far above real use, so that a runaway file or reply is refused quickly."""

MAX_FILE_BYTES = 512 * 2**20
MAX_NESTING = 64
MAX_ALIAS_NODES = 5_000_000
MAX_REPLY_BYTES = 4 * 2**20
MAX_PATTERN_SECONDS = 1.0
MAX_PATTERN_REPEAT = 10_000
