"""The embedded judge behind the same cache as any other."""

import asyncio
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path

from judge.core.digests import digest
from judge.core.display import some_of
from judge.core.errors import IncompleteError, InputError
from judge.core.model_settings import EMBEDDED
from judge.core.rubric import Dimension
from judge.core.subject import Subject, Verdict
from judge.judges import embedded
from judge.judges.base import Judge, JudgeSetup, Outcome, Question, RemoteJudge, Sample
from judge.judges.verdicts import stored_verdict
from judge.llm.chat import CallSkipped
from judge.llm.threads import in_background
from judge.sets.settings import has_reference

EMBEDDED_NOTE = "The embedded judge is small local models and rules. It is not an LLM judge, and does not read anchors."
USE_A_LOCAL_LLM = (
    'Use an LLM judge: set a provider\'s key, or run a local server and set judge.model to "openai/NAME" with its '
    "api_base and family, priced at 0 in budgets.toml."
)


class LocalJudge(Judge):
    caveat = EMBEDDED_NOTE
    batch_size = 96

    def __init__(self, setup: JudgeSetup) -> None:
        _require_known_dimensions(setup.dimensions)
        written = setup.settings.model_dir
        if has_reference(written or ""):
            raise InputError(setup.unset)
        self.identity = digest([EMBEDDED, embedded.METHOD])
        self._cache = setup.models.cache
        self._model_dir = None if written is None else setup.folder / Path(written).expanduser()
        self._engine = embedded.EmbeddedJudge(self._model_dir, setup.show_progress)
        self._elsewhere: RemoteJudge | None = None
        self._no_model: str | None = None

    def spread(self, judge: RemoteJudge, lanes: int) -> None:
        """Have other machines do the judging. Verdicts are still cached here."""
        self._elsewhere, self.lanes = judge, lanes

    def sample(self, question: Question, number: int) -> Sample:
        return Sample(question, number, digest([self.identity, question.dimension_name, _seen(question).to_json()]))

    def cached(self, sample: Sample) -> Verdict | None:
        entry = self._cache.get(sample.key)
        return stored_verdict(entry["answer"], "binary") if entry else None

    async def decide(self, samples: Sequence[Sample]) -> list[Outcome]:
        if self._no_model is None:
            try:
                return await self._judge(samples)
            except IncompleteError as error:
                self._no_model = str(error)
        by_rule = [sample for sample in samples if not embedded.needs_model(sample.question.dimension_name)]
        verdicts = dict(zip((sample.key for sample in by_rule), await self._judge(by_rule), strict=True))
        return [verdicts.get(sample.key) or CallSkipped(self._no_model) for sample in samples]

    async def _judge(self, samples: Sequence[Sample]) -> list[Outcome]:
        tasks = [(sample.question.dimension_name, _seen(sample.question)) for sample in samples]
        if self._elsewhere and self._no_model is None:
            verdicts = await self._elsewhere(tasks, self._model_dir)
        else:
            verdicts = await in_background(lambda: self._engine.judge(tasks))
        await asyncio.to_thread(self._keep, samples, verdicts)
        return list(verdicts)

    def _keep(self, samples: Sequence[Sample], verdicts: list[Verdict]) -> None:
        about = {"model": EMBEDDED, "purpose": "judge", "at": datetime.now(UTC).isoformat(timespec="seconds")}
        for sample, verdict in zip(samples, verdicts, strict=True):
            self._cache.put(sample.key, {"answer": verdict.to_json(), **about})


def _require_known_dimensions(dimensions: Mapping[str, Dimension]) -> None:
    if whole := [name for name, one in dimensions.items() if one.scope == "conversation"]:
        raise InputError(
            f"The embedded judge reads one reply at a time, and these need a whole conversation: {some_of(whole)}. "
            f"{USE_A_LOCAL_LLM} For the free checks and rules alone, leave out --budget."
        )
    unknown = [name for name, one in dimensions.items() if name not in embedded.DIMENSIONS or one.scale != "binary"]
    if unknown:
        raise InputError(
            f"The embedded judge can't judge {some_of(unknown)}. It knows only these, as pass or fail: "
            f"{', '.join(sorted(embedded.DIMENSIONS))}. {USE_A_LOCAL_LLM}"
        )


def _seen(question: Question) -> Subject:
    return question.subject.without(question.dimension.ignores)
