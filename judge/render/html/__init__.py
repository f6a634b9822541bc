"""Self-contained HTML pages. `kit` explains how to build another one."""
