"""The site's routes. Pages are drawn on the server, and their script posts each change as JSON."""

from collections.abc import Awaitable, Callable
from typing import Annotated, Literal, TypeVar
from urllib.parse import quote, unquote

from pydantic import BaseModel, Field, StrictInt, StringConstraints, ValidationError
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from judge.core.display import inert
from judge.core.errors import InputError, JudgeError
from judge.core.secrets import redact
from judge.labels.label import Label, Role
from judge.labels.review.anchors import AnchorWriter
from judge.labels.review.desk import Conflict, Desk, Task, checked_name, version
from judge.labels.review.pages import Pages, Queue, render

_LONGEST_REASON = 20_000
_Reason = Annotated[str, StringConstraints(strip_whitespace=True, max_length=_LONGEST_REASON)]


class _Post(BaseModel):
    reviewer: str
    """Whose page it was, which in an old tab may not be who has signed in since."""


class _Answer(_Post):
    dimension: str
    value: Literal["pass", "fail", "unsure"] | StrictInt
    reason: _Reason = ""
    seconds: float = Field(ge=0, allow_inf_nan=False)
    seen: str | None = None
    """The version of the label that the page last saw: empty if it saw none."""

    def label(self, role: Role) -> Label:
        """Its case and digest are filled in for each set that it is saved in."""
        return Label("", self.dimension, self.reviewer, self.value, "", role, None, self.reason, round(self.seconds, 1))


class _NewAnchor(_Post):
    dimension: str
    why: _Reason | None
    """None leaves the disagreement as it is."""


P = TypeVar("P", bound=_Post)


class Site:
    """No handler waits once it has read the labels, so requests take turns and need no lock."""

    def __init__(self, desk: Desk, anchors: AnchorWriter, reviewer: str | None, tell: Callable[[str], None]) -> None:
        self._desk, self._anchors, self._reviewer, self._tell = desk, anchors, reviewer, tell

    def app(self) -> Starlette:
        pages = {"/": self._item, "/summary": lambda pages, key: pages.summary()}
        views = {"/items": self._item, "/adjudication": self._dispute, "/disagreements": self._disagreement}
        pages |= views | {f"{path}/{{key}}": view for path, view in views.items()}
        posts = {
            "/reviewer": self._sign_in,
            "/adjudicator": self._admit_adjudicator,
            "/lock": self._lock,
            "/items/{key}": self._label,
            "/adjudication/{key}": self._adjudicate,
            "/disagreements/{key}": self._add_anchor,
        }
        routes = [
            Route("/reviewer", self._ask_name),
            *(Route(path, self._showing(view)) for path, view in pages.items()),
            *(Route(path, handler, methods=["POST"]) for path, handler in posts.items()),
        ]
        faults = dict.fromkeys((HTTPException, JudgeError, OSError, Exception), self._explain)
        return Starlette(routes=routes, exception_handlers=faults | {Conflict: _ask_which})

    def _showing(self, view: Callable[[Pages, str | None], Response]) -> Callable[[Request], Awaitable[Response]]:
        async def show(request: Request) -> Response:
            rater = self._rater(request)
            if rater is None:
                return await self._ask_name(request)
            self._desk.refresh()
            return view(Pages(self._desk, self._anchors, rater, self._reviewer is None), request.path_params.get("key"))

        return show

    def _item(self, pages: Pages, key: str | None) -> Response:
        task = self._wanted(pages.items, key)
        return pages.item(task) if task else pages.summary()

    def _dispute(self, pages: Pages, key: str | None) -> Response:
        task = self._wanted(pages.disputes, key)
        return pages.dispute(task) if task else pages.summary(pages.disputes)

    def _disagreement(self, pages: Pages, key: str | None) -> Response:
        task = self._wanted(pages.disagreements, key)
        return pages.disagreement(task) if task else pages.summary(pages.disagreements)

    def _wanted(self, queue: Queue, key: str | None) -> Task | None:
        """A task that is hidden from the reader is as missing as one that isn't there."""
        if key is None:
            return next(iter(queue.waiting), None)
        task = self._desk.by_key.get(key)
        if task is None or queue.place_of(task) is None:
            raise HTTPException(404)
        return task

    async def _ask_name(self, request: Request) -> Response:
        if self._reviewer:
            raise HTTPException(404)
        return render("name.html", count=len(self._desk.tasks), address="/")

    async def _sign_in(self, request: Request) -> Response:
        name = checked_name((await _read(request, _Post)).reviewer)
        response = Response(status_code=204)
        response.set_cookie(_name_cookie(request), quote(name, safe=""), httponly=True, samesite="strict")
        return response

    async def _admit_adjudicator(self, request: Request) -> Response:
        self._desk.admit_adjudicator((await self._posted(request, _Post)).reviewer)
        return Response(status_code=204)

    async def _lock(self, request: Request) -> Response:
        self._desk.lock((await self._posted(request, _Post)).reviewer)
        return Response(status_code=204)

    async def _label(self, request: Request) -> Response:
        post = await self._posted(request, _Answer)
        self._desk.label(self._task(request), answer := post.label("reviewer"), post.seen)
        return _saved(answer)

    async def _adjudicate(self, request: Request) -> Response:
        post = await self._posted(request, _Answer)
        self._desk.adjudicate(self._task(request), answer := post.label("adjudicator"), post.seen)
        return _saved(answer)

    async def _add_anchor(self, request: Request) -> Response:
        post, task = await self._posted(request, _NewAnchor), self._task(request)
        disagreement = self._desk.disagreements(task).get(post.dimension)
        if disagreement is None or not self._desk.is_done(task, post.reviewer):
            raise InputError("People and the judge have no settled disagreement here. Reload the page.")
        if post.why is None:
            self._desk.leave(task, post.dimension, post.reviewer)
        else:
            self._anchors.add(task, post.dimension, disagreement, post.why)
        return Response(status_code=204)

    async def _posted(self, request: Request, model: type[P]) -> P:
        post = await _read(request, model)
        if post.reviewer != self._rater(request):
            raise InputError("Somebody else has signed in since this page was opened. Reload it.")
        self._desk.refresh()
        return post

    def _task(self, request: Request) -> Task:
        if request.path_params["key"] not in self._desk.by_key:
            raise HTTPException(404)
        return self._desk.by_key[request.path_params["key"]]

    def _rater(self, request: Request) -> str | None:
        try:
            return self._reviewer or checked_name(unquote(request.cookies.get(_name_cookie(request), "")))
        except InputError:
            return None

    async def _explain(self, request: Request, error: Exception) -> Response:
        status, message = _fault(error)
        if status >= 500:
            self._tell(message)
        if request.method == "POST":
            return PlainTextResponse(inert(redact(message)), status)
        return render("fault.html", status, message=message, address="")


async def _read(request: Request, model: type[P]) -> P:
    try:
        return model.model_validate_json(await request.body())
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"The request can't be read ({' '.join(map(str, first['loc']))}: {first['msg']}).") from None


def _saved(answer: Label) -> Response:
    return Response(status_code=204, headers={"ETag": f'"{version(answer)}"'})


async def _ask_which(request: Request, conflict: Exception) -> Response:
    assert isinstance(conflict, Conflict)
    label = conflict.current
    shown = {"value": label.value, "reason": inert(redact(label.reason)), "rater": inert(label.rater)} if label else {}
    return JSONResponse(shown | {"version": version(label)}, 409)


def _name_cookie(request: Request) -> str:
    return f"judge-reviewer-{request.url.port}"


def _fault(error: Exception) -> tuple[int, str]:
    if isinstance(error, HTTPException):
        return error.status_code, "This review has no such page."
    if isinstance(error, JudgeError):
        return 400, str(error)
    if isinstance(error, OSError):
        return 500, f"{error.filename or 'A file'}: {error.strerror or error}. Fix that and try again."
    return 500, f"This is a bug in judge ({type(error).__name__}: {error}). Please report it."
