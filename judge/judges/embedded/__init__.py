"""A judge that needs no key: exact comparisons and small local models. It is not an LLM and doesn't read anchors."""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from judge.core.subject import Subject, Verdict
from judge.judges.embedded import files

if TYPE_CHECKING:
    from judge.judges.embedded.models import LocalModels

__all__ = ["DIMENSIONS", "METHOD", "EmbeddedJudge", "needs_model"]

DIMENSIONS = frozenset({"grounding", "correct_answer", "brevity", "language", "card_suitability"})

# Cached verdicts and calibrations belong to METHOD. A test holds it to the digest of this package's code and weights.
METHOD = "method-4+070d6995afda6f3b"


def needs_model(dimension: str) -> bool:
    return dimension != "language"


class EmbeddedJudge:
    def __init__(self, model_dir: Path | None = None, show_progress: bool = False) -> None:
        self._model_dir = model_dir
        self._show_progress = show_progress
        self._models: LocalModels | None = None
        self._loading = threading.Lock()

    def load(self) -> None:
        """Finds the models, or downloads them once. Raises `IncompleteError` when they can't be had."""
        self._loaded()

    def judge(self, tasks: Sequence[tuple[str, Subject]]) -> list[Verdict]:
        """One verdict for each dimension and subject, in order. None depends on the other tasks."""
        from judge.judges.embedded.dimensions import judge_all

        return judge_all(tasks, self._loaded)

    def _loaded(self) -> "LocalModels":
        with self._loading:
            if self._models is None:
                paths = files.locate(self._model_dir, self._show_progress)
                from judge.judges.embedded.models import LocalModels

                self._models = LocalModels(paths)
            return self._models
