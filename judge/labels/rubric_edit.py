"""Adds anchors to a rubric's file or drops them, and leaves every other line of it as it was."""

import codecs
import io
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from difflib import unified_diff
from pathlib import Path

from filelock import FileLock

from judge.core.budgets import Project
from judge.core.case import Case
from judge.core.errors import InputError, Place
from judge.core.rubric import Anchor, Dimension, Rubric
from judge.core.secrets import redact_data
from judge.core.subject import Subject
from judge.formats.files import display_path, write_text
from judge.formats.yaml_append import append_to_list, remove_from_list
from judge.labels.label import Value
from judge.sets.project import bundled
from judge.sets.rubric import RubricReader, find_rubric, load_rubric

_BOM = codecs.BOM_UTF8.decode()
_KEY_ORDER = (
    *("verdict", "score", "as_of", "policy", "history", "message"),
    *("evidence", "answer", "actions", "reply", "transcript"),
)


@dataclass(frozen=True, slots=True)
class RubricEdit:
    """A rubric's text before and after, with its own byte order mark and line ends."""

    source: Path
    target: Path
    """Differs from `source` for a built-in rubric."""
    before: str
    after: str

    @property
    def patch(self) -> str:
        name = display_path(self.target)
        old, new = (io.StringIO(text, newline="\n").readlines() for text in (self.before, self.after))
        lines = unified_diff(old, new, fromfile=f"a/{name}", tofile=f"b/{name}")
        return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)

    def write(self, project: Project) -> None:
        with _lock(project):
            if "".join(_exact_text(self.source)) != self.before:
                raise InputError(
                    "was edited meanwhile, so nothing was written. Try again.", Place(display_path(self.source))
                )
            write_text(self.target, self.after)


def anchor_from_review(
    cases: Sequence[Case], content_digest: str, subject: Subject, dimension: Dimension, value: Value, why: str
) -> Anchor:
    """`cases` are all that had this very reply. The anchor holds only what the dimension shows to a judge."""
    if any(case.holdout for case in cases):
        raise InputError("This is a holdout case. An anchor would show it to the judge, so it can't become one.")
    if not why.strip():
        raise InputError("An anchor needs a reason. Say why the reply deserves this label.")
    label = {"score" if isinstance(value, int) else "verdict": value}
    notes = {"why": why.strip(), "source": f"review {cases[0].id} {content_digest}"}
    return Anchor.model_validate(redact_data(label | subject.without(dimension.ignores).to_json() | notes))


def add_anchor(reference: str, set_folder: Path, project: Project, name: str, anchor: Anchor) -> Path:
    """Returns the file that was written. It is never one that the set's `rubric`, `reference`, only extends."""
    with _lock(project):
        edit = edit_anchors(find_rubric(reference, set_folder, project), reference, project, name, [anchor])
        write_text(edit.target, edit.after)
    return edit.target


def edit_anchors(
    source: Path, reference: str, project: Project, name: str, added: Sequence[Anchor], dropped: Collection[int] = ()
) -> RubricEdit:
    """Writes nothing. `dropped` counts through all the dimension's anchors, but may name only this file's own."""
    target = _editable(source, reference, project)
    place, wanted = Place(display_path(target)), load_rubric(source, project)
    bom, text = _exact_text(source)
    edited: str | None = text
    anchors = wanted.dimensions[name].anchors if dropped else ()
    for index in sorted(dropped, reverse=True):
        # Inherited anchors come first, so the file's own are counted from the end.
        edited = edited and remove_from_list(edited, ("dimensions", name, "anchors"), index - len(anchors))
        anchors = (*anchors[:index], *anchors[index + 1 :])
        wanted = _with_anchors(wanted, name, anchors)
    for anchor in added:
        wanted, data = _with_anchor(wanted, name, anchor, place), anchor.to_json()
        ordered = {key: data[key] for key in _KEY_ORDER if key in data} | data
        edited = edited and append_to_list(edited, ("dimensions", name), "anchors", ordered)
    if edited is None or _read_back(edited, source, project) != wanted:
        raise InputError(
            f"the anchor can't be {'dropped from' if dropped else 'added to'} {name} without changing something else, "
            "as when its anchors are shared through a YAML alias. Write them out under the dimension, and try again.",
            place,
        )
    return RubricEdit(source, target, bom + text, bom + edited)


def _lock(project: Project) -> FileLock:
    project.home.mkdir(parents=True, exist_ok=True)
    return FileLock(project.home / ".rubric.lock")


def _editable(source: Path, reference: str, project: Project) -> Path:
    """A built-in rubric is copied to the project, where its name then finds it first."""
    built_in, own = bundled("rubrics").resolve(), project.root / "rubrics"
    if source.resolve().parent != built_in or own.resolve() == built_in:
        return source
    if reference != source.stem:
        raise InputError(f'The set names a built-in rubric by its path. Write "rubric: {source.stem}" in set.yaml.')
    return own / source.name


def _with_anchor(rubric: Rubric, name: str, anchor: Anchor, place: Place) -> Rubric:
    dimension = rubric.dimensions.get(name)
    if dimension is None:
        raise InputError(f'has no dimension "{name}" any more. Regrade the run, and review the new one.', place)
    if (dimension.scale == "binary") != (anchor.score is None):
        raise InputError(f"{name} has another scale now. Regrade the run, and review the new one.", place)
    if known := next((known for known in dimension.anchors if _is_same(known, anchor)), None):
        raise InputError(f'{name} has this reply as an anchor for "{known.label}" already. Change it there.', place)
    return _with_anchors(rubric, name, (*dimension.anchors, anchor))


def _with_anchors(rubric: Rubric, name: str, anchors: tuple[Anchor, ...]) -> Rubric:
    dimension = rubric.dimensions[name].model_copy(update={"anchors": anchors})
    return rubric.model_copy(update={"dimensions": rubric.dimensions | {name: dimension}})


def _is_same(known: Anchor, new: Anchor) -> bool:
    """An anchor that has been reworded is still known by its source."""
    return known.subject == new.subject or (new.source is not None and known.source == new.source)


def _exact_text(path: Path) -> tuple[str, str]:
    """The byte order mark, if any, and the rest with its own line ends."""
    try:
        text = path.read_bytes().decode("utf-8")
    except UnicodeDecodeError:
        raise InputError("is not in UTF-8. Save it as UTF-8, and try again.", Place(display_path(path))) from None
    return (_BOM if text.startswith(_BOM) else ""), text.removeprefix(_BOM)


def _read_back(text: str, path: Path, project: Project) -> Rubric | None:
    try:
        # As `read_text` would give it.
        return RubricReader(project, {path: text.replace("\r\n", "\n")}).read(path).rubric
    except InputError:
        return None
