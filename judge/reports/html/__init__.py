"""Self-contained HTML pages. `kit` explains how to build another one."""

from judge.reports.html.run import run_page

__all__ = ["run_page"]
