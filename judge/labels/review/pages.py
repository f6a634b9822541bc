"""The site's pages. A template is given only what its reader may see."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from starlette.responses import HTMLResponse

from judge.core.expect import CRITERIA
from judge.core.rubric import Anchor, Dimension
from judge.labels.label import HumanLabel, Label, Value, passes, rater_key, values_of
from judge.labels.review.anchors import AnchorWriter, suggested_why
from judge.labels.review.desk import Desk, Task, version
from judge.render.html.kit import Page
from judge.render.phrases import label

_SCRIPTS = ("site.js", "outbox.js", "passages.js", "questions.js")


@dataclass(frozen=True, slots=True)
class QuestionCard:
    name: str
    dimension: Dimension
    anchors: Sequence[Anchor]
    own: Label | None
    """The reader's answer so far."""
    human: HumanLabel | None
    why_closed: str | None = None

    @property
    def version(self) -> str:
        return version(self.own)

    @property
    def title(self) -> str:
        return "Criterion" if self.name.startswith(f"{CRITERIA}.") else label(self.name)

    @property
    def choices(self) -> tuple[Value, ...]:
        return (*values_of(self.dimension), "unsure")

    def tone(self, value: Value) -> str:
        return {True: "good", False: "bad", None: "warn"}[passes(value, self.dimension.pass_at)]


@dataclass(frozen=True, slots=True)
class Queue:
    """The tasks that one view leads through, each with whether it is done."""

    path: str
    steps: Sequence[tuple[Task, bool]]

    @property
    def waiting(self) -> list[Task]:
        return [task for task, is_done in self.steps if not is_done]

    def address(self, task: Task) -> str:
        return f"{self.path}/{task.key}"

    def place_of(self, task: Task) -> int | None:
        return next((place for place, (other, _) in enumerate(self.steps) if other is task), None)

    def neighbours(self, task: Task) -> dict[str, Any]:
        """`onward` is where finishing the task leads: the next one that waits."""
        place = self.place_of(task) or 0
        later = (other for other, is_done in self.steps[place + 1 :] if not is_done)
        onward = next(later, None)
        return {
            "number": place + 1,
            "address": self.address(task),
            "back": self.address(self.steps[place - 1][0]) if place else None,
            "forward": self.address(self.steps[place + 1][0]) if place + 1 < len(self.steps) else "/summary",
            "onward": self.address(onward) if onward else self.path,
        }


def render(template: str, status: int = 200, **context: Any) -> HTMLResponse:
    page = Page(template, ("review.css",), _SCRIPTS, "judge.labels.review", {"connect-src": "'self'"})
    headers = {"Content-Security-Policy": f"{page.policy}; frame-ancestors 'none'"}
    return HTMLResponse(page.render(**context), status, headers)


class Pages:
    """What one reviewer sees at one moment."""

    def __init__(self, desk: Desk, anchors: AnchorWriter, rater: str, can_switch: bool) -> None:
        self._desk, self._anchors, self._rater, self._can_switch = desk, anchors, rater, can_switch
        anchors.refresh()
        self.items = Queue("/items", [(task, desk.is_done(task, rater)) for task in desk.tasks])
        # Nothing here may depend on a label that the reader can still change, or changing it would show others' views.
        revealed = [task for task in desk.by_key.values() if desk.is_revealed(task, rater)]
        disputes = [(task, desk.disputes(task).values()) for task in revealed]
        self.disputes = Queue(
            "/adjudication", [(task, all(h.adjudication for h in humans)) for task, humans in disputes if humans]
        )
        self.disagreements = Queue(
            "/disagreements", [(task, self._is_dealt_with(task)) for task in revealed if desk.disagreements(task)]
        )

    def item(self, task: Task) -> HTMLResponse:
        desk, rater = self._desk, self._rater
        questions = [
            replace(
                self._question(task, name, desk.review(task, name, rater)),
                why_closed=desk.why_closed(task, name, rater),
            )
            for name in task.dimensions
        ]
        return self._task_page("item.html", self.items, task, questions)

    def dispute(self, task: Task) -> HTMLResponse:
        disputes = self._desk.disputes(task)
        questions = [self._question(task, name, human.adjudication, human) for name, human in disputes.items()]
        return self._task_page("dispute.html", self.disputes, task, questions)

    def disagreement(self, task: Task) -> HTMLResponse:
        found = self._desk.disagreements(task)
        questions = [self._question(task, name, None, each.human) for name, each in found.items()]
        judged = {
            name: (each.verdict, each.reason, suggested_why(each), *self._anchors.state(task, name, each))
            for name, each in found.items()
        }
        left = [name for name in found if self._desk.is_left(task, name)]
        return self._task_page("disagreement.html", self.disagreements, task, questions, judged=judged, left=left)

    def summary(self, queue: Queue | None = None) -> HTMLResponse:
        """Also stands in for a view that has nothing left to show."""
        desk = self._desk
        spent = ([desk.review(task, name, self._rater) for name in task.dimensions] for task in desk.tasks)
        return self._page(
            "summary.html",
            queue,
            address=queue.path if queue else "/summary",
            labelled=sum(desk.has_labelled(task, self._rater) for task in desk.tasks),
            seconds=sum(map(_seconds, spent)),
            has_begun=desk.has_begun(self._rater),
            lockable=len(desk.lockable(self._rater)),
            has_hidden=not all(desk.is_revealed(task, self._rater) for task in desk.by_key.values()),
            has_judge=any(origin.item.grades for task in desk.tasks for origin in task.origins),
        )

    def _is_dealt_with(self, task: Task) -> bool:
        return all(
            self._desk.is_left(task, name) or self._anchors.state(task, name, each)[0]
            for name, each in self._desk.disagreements(task).items()
        )

    def _question(self, task: Task, name: str, own: Label | None, human: HumanLabel | None = None) -> QuestionCard:
        dimension = task.dimensions[name]
        return QuestionCard(name, dimension, self._desk.anchors(dimension), own, human)

    def _task_page(
        self, template: str, queue: Queue, task: Task, questions: list[QuestionCard], **more: Any
    ) -> HTMLResponse:
        seconds = _seconds([question.own for question in questions])
        context = {"subject": task.subject, "questions": questions, "seconds": seconds, **queue.neighbours(task)}
        return self._page(template, queue, **context, **more)

    def _page(self, template: str, queue: Queue | None, **context: Any) -> HTMLResponse:
        context |= {"items": self.items, "disputes": self.disputes, "disagreements": self.disagreements}
        context["rater"] = rater_key(self._rater)
        return render(template, queue=queue, reviewer=self._rater, can_switch=self._can_switch, **context)


def _seconds(labels: Sequence[Label | None]) -> float:
    """Each label has the time spent on its item up to then, so the largest is the whole."""
    return max((each.seconds or 0 for each in labels if each), default=0)
