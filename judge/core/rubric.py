"""Rubrics: the questions that a judge answers, each anchored by examples."""

import re
from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from judge.core.case import Message
from judge.core.conversation import DEEDS, Step, step_of
from judge.core.digests import digest
from judge.core.expect import CHECK_NAMES, CRITERIA
from judge.core.model import BUILT_AT_ONCE, FilledText, Many, Model, Object, Text
from judge.core.reply import ReportedAction, ReportedHandoff, Retrieved
from judge.core.subject import Evidence, Part, Subject, earlier_results

_NAME = re.compile(r"[^\W\d][\w -]*")

Probe = Literal["empty", "contentless", "changed_number", "order"]


def _bare_text(value: Any) -> Any:
    return {"text": value} if isinstance(value, str) else value


class Anchor(Model):
    """An example that shows the judge where the border lies."""

    verdict: Literal["pass", "fail"] | None = None
    score: int | None = Field(default=None, ge=1, le=5)
    reply: Text | None = None
    transcript: tuple[Step, ...] = Field(
        default=(), description="A whole conversation, in place of message and reply. For scope: conversation."
    )
    why: FilledText
    message: Text = ""
    history: tuple[Message, ...] = ()
    evidence: Many[Annotated[Retrieved, BeforeValidator(_bare_text, json_schema_input_type=str | Retrieved)]] = ()
    policy: Text = Field(default="", description="The rules that hold in this example, as text.")
    answer: Text | None = None
    cards: Many[Object] = ()
    actions: Many[ReportedAction] = ()
    handoff: ReportedHandoff = None
    requests: Many[str] = ()
    as_of: date | None = None
    id: Text | None = None
    source: Text | None = Field(default=None, description="Where the example came from. The judge does not see it.")

    @model_validator(mode="after")
    def _a_reply_or_a_transcript(self) -> Self:
        if self.reply is None and not self.transcript:
            raise ValueError('needs the key "reply", or a "transcript" if the dimension has "scope: conversation"')
        beside = [key for key in ("message", "reply", *DEEDS) if getattr(self, key)]
        if self.transcript and beside:
            raise ValueError(f'has "{beside[0]}" beside "transcript". Put it in the transcript, at its place')
        return self

    def as_conversation(self) -> Self:
        """An anchor that is written as a turn, with its history as the turns before it."""
        if self.transcript:
            return self
        steps = [step_of(message) for message in self.history if message.role != "system"]
        steps += [Step(customer=self.message)] if self.message else []
        steps += [Step(actions=self.actions)] if self.actions else []
        steps.append(Step(agent=self.reply or "", cards=self.cards, handoff=self.handoff, requests=self.requests))
        instructions = tuple(message for message in self.history if message.role == "system")
        moved = {key: Anchor.model_fields[key].default for key in ("message", "reply", *DEEDS)}
        return self.model_copy(update=moved | {"transcript": tuple(steps), "history": instructions})

    @property
    def label(self) -> str:
        """The verdict, or the score as text."""
        return self.verdict or str(self.score)

    @property
    def subject(self) -> Subject:
        documents = tuple(Evidence(item.id, item.text or "") for item in self.evidence)
        calls = () if self.transcript else (action for message in self.history for action in message.actions)
        return Subject(
            message=self.message,
            reply=self.reply or "",
            history=self.history,
            evidence=(*documents, *(result for result in earlier_results(calls) if result not in documents)),
            answer=self.answer,
            cards=self.cards,
            actions=self.actions,
            handoff=self.handoff,
            requests=self.requests,
            as_of=self.as_of,
            transcript=self.transcript,
            policy=self.policy,
        )


class Dimension(Model):
    model_config = BUILT_AT_ONCE

    question: FilledText
    guidance: str = Field(default="", description="More instructions for the judge.")
    scope: Literal["turn", "conversation"] = Field(
        default="turn", description="Whether each turn gets a grade, or the whole conversation gets one."
    )
    scale: Literal["binary", "1-5"] = "binary"
    pass_at: int = Field(default=4, ge=1, le=5, description="On a scale, the lowest score that passes.")
    needs: Many[Part] = Field(default=(), description="The dimension applies only where all of these are present.")
    ignores: Many[Part] = Field(default=(), description="Parts that the judge is not shown for this dimension.")
    probes: Many[Probe] | None = Field(
        default=None, description="The bad replies that `judge rubric test` expects to fail. The judge does not see it."
    )
    anchors: tuple[Anchor, ...] = ()

    @field_validator("anchors")
    @classmethod
    def _anchors_fit_the_scope(cls, anchors: tuple[Anchor, ...], info: ValidationInfo) -> tuple[Anchor, ...]:
        if info.data.get("scope") == "turn" and any(anchor.transcript for anchor in anchors):
            raise ValueError('has a "transcript", so the dimension needs "scope: conversation"')
        return tuple(map(Anchor.as_conversation, anchors)) if info.data.get("scope") == "conversation" else anchors

    @model_validator(mode="after")
    def _anchors_fit_the_scale(self) -> Self:
        wanted, other = ("verdict", "score") if self.scale == "binary" else ("score", "verdict")
        for number, anchor in enumerate(self.anchors, 1):
            if getattr(anchor, wanted) is None or getattr(anchor, other) is not None:
                raise ValueError(f'has the scale {self.scale}, so anchor {number} needs a "{wanted}" and no "{other}"')
        return self

    def applies_to(self, subject: Subject) -> bool:
        return all(subject.has(part) for part in self.needs)

    def digest(self) -> str:
        """Changes with whatever can change a grade, and not with the probes or an anchor's id or source."""
        unseen: dict[str, Any] = {"probes": True, "anchors": {"__all__": {"id", "source"}}}
        return digest(self.model_dump(mode="json", exclude_defaults=True, exclude=unseen))


class Rubric(Model):
    name: Text = ""
    version: Text = ""
    description: str = ""
    extends: Many[FilledText] = Field(
        default=(), description="Rubrics whose dimensions this one inherits: names, or paths from this file's folder."
    )
    dimensions: dict[str, Dimension] = Field(min_length=1)

    @field_validator("dimensions")
    @classmethod
    def _names_are_free(cls, dimensions: dict[str, Dimension]) -> dict[str, Dimension]:
        for name in dimensions:
            if name in CHECK_NAMES or name == CRITERIA:
                raise ValueError(f'has "{name}", which is the name of a check. Rename the dimension')
            if not _NAME.fullmatch(name):
                raise ValueError(f'has "{name}". Start a name with a letter, and use letters, digits, "_" and "-"')
        return dimensions

    def digest(self) -> str:
        return digest({name: dimension.digest() for name, dimension in self.dimensions.items()})
