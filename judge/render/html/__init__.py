"""Self-contained HTML pages. `kit` explains how to build another one."""

from judge.comparisons.history_page import history_page
from judge.comparisons.page import comparison_page
from judge.render.html.run import run_page

__all__ = ["comparison_page", "history_page", "run_page"]
