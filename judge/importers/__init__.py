"""Turn other tools' test files, and helpdesk exports, into a golden set. Nothing in them is ever run."""
