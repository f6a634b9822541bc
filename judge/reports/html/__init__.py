"""Self-contained HTML pages. `kit` explains how to build another one."""

from judge.reports.html.comparison import comparison_page
from judge.reports.html.history import history_page
from judge.reports.html.run import run_page

__all__ = ["comparison_page", "history_page", "run_page"]
