"""The embedded judge behind the same cache as any other."""

import asyncio
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from judge.core.digests import digest
from judge.core.errors import IncompleteError, InputError
from judge.core.model_settings import EMBEDDED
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
        entry = None if _beyond_it(sample.question) else self._cache.get(sample.key)
        return stored_verdict(entry["answer"], "binary") if entry else None

    async def decide(self, samples: Sequence[Sample]) -> list[Outcome]:
        known = [sample for sample in samples if not _beyond_it(sample.question)]
        verdicts: dict[str, Outcome] = {}
        if self._no_model is None:
            try:
                verdicts = await self._judge(known)
            except IncompleteError as error:
                self._no_model = str(error)
        if self._no_model is not None and not verdicts:
            verdicts = dict.fromkeys((sample.key for sample in known), CallSkipped(self._no_model))
            verdicts |= await self._judge(
                [each for each in known if not embedded.needs_model(each.question.dimension_name)]
            )
        return [_beyond_it(sample.question) or verdicts[sample.key] for sample in samples]

    async def _judge(self, samples: Sequence[Sample]) -> dict[str, Outcome]:
        if not samples:
            return {}
        tasks = [(sample.question.dimension_name, _seen(sample.question)) for sample in samples]
        if self._elsewhere and self._no_model is None:
            verdicts = await self._elsewhere(tasks, self._model_dir)
        else:
            verdicts = await in_background(lambda: self._engine.judge(tasks))
        await asyncio.to_thread(self._keep, samples, verdicts)
        return {sample.key: verdict for sample, verdict in zip(samples, verdicts, strict=True)}

    def _keep(self, samples: Sequence[Sample], verdicts: list[Verdict]) -> None:
        about = {"model": EMBEDDED, "purpose": "judge", "at": datetime.now(UTC).isoformat(timespec="seconds")}
        for sample, verdict in zip(samples, verdicts, strict=True):
            self._cache.put(sample.key, {"answer": verdict.to_json(), **about})


def _beyond_it(question: Question) -> CallSkipped | None:
    name, dimension = question.dimension_name, question.dimension
    if dimension.scope == "conversation":
        why = "reads single replies, as `rubric: support` asks, and not a whole conversation"
    elif name not in embedded.DIMENSIONS or dimension.scale != "binary":
        why = f"can't judge {name}. It knows only these, as pass or fail: {', '.join(sorted(embedded.DIMENSIONS))}"
    else:
        return None
    return CallSkipped(f"The embedded judge {why}. {USE_A_LOCAL_LLM}")


def _seen(question: Question) -> Subject:
    return question.subject.without(question.dimension.ignores)
