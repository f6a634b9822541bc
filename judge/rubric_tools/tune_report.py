"""What judge rubric tune found, in the terminal and as JSON."""

from collections.abc import Iterator
from typing import Any

from judge.core.display import counted, excerpt, some_of
from judge.core.estimate import estimate_json
from judge.core.secrets import redact, redact_data
from judge.formats.files import display_path
from judge.render.phrases import percent, percent_interval
from judge.rubric_tools.check import anchor_title, rubric_json
from judge.rubric_tools.diff import agreement_lines
from judge.rubric_tools.tune import LEAST_CONVERSATIONS, MOST_TRIED, AnchorChange, Tuning
from judge.stats.paired import cases_needed


def tuning_json(tuning: Tuning) -> dict[str, Any]:
    change, (searched, unseen) = tuning.agreement, tuning.split.sizes
    return {
        "decision": tuning.decision,
        "run": str(tuning.record.folder),
        "rubric": rubric_json(tuning.file.rubric),
        "dimension": tuning.split.name,
        "before": estimate_json(change.old.agreement if change else None),
        "after": estimate_json(change.new.agreement if change else None),
        "verdict": change.verdict if change else "cannot_tell",
        **{key: getattr(change, key, None) for key in ("gained", "lost", "p_value")},
        "changes": [_change_json(one) for one in tuning.changes],
        "patch": redact(tuning.edit.patch) if tuning.edit else "",
        "applied": tuning.is_applied,
        "conversations": {"searched": searched, "unseen": unseen},
        "labels_needed": _labels_needed(tuning),
        "disagreements": tuning.disagreements,
        "without_note": tuning.unexplained,
        "tried": tuning.tried,
        "cut_short": tuning.is_cut_short,
    }


def tuning_lines(tuning: Tuning) -> Iterator[str]:
    name, (searched, unseen), run = tuning.split.name, tuning.split.sizes, tuning.record.manifest.id[-6:]
    yield f"{'INCOMPLETE  ' if tuning.decision == 'incomplete' else ''}{name}: {_headline(tuning)}"
    if tuning.labels_needed:
        yield f"It needs {LEAST_CONVERSATIONS} to search and as many to test on, and has {searched} and {unseen}."
    elif name in tuning.disagreements:
        work = f"{counted(tuning.disagreements[name], 'disagreement')}, and tried {counted(tuning.tried, 'change')}"
        yield f"Searched {searched:,} conversations with {work}. The search never saw the other {unseen:,}."
    yield from _result_lines(tuning)
    if tuning.is_cut_short:
        yield "The search stopped early. With a larger --budget it goes on from the cached verdicts."
    if tuning.unexplained:
        yield (
            f"{counted(tuning.unexplained, 'disagreement')} could not become an anchor, for want of a reviewer's note. "
            f'Fill in "reason" in the sheet from: judge labels export {run} --saved'
        )
    if more := _labels_needed(tuning):
        command = f"judge review {run} --dimension {name} --sample {searched + unseen + more}"
        yield f"Label about {counted(more, 'more conversation')}: {command}"
    if others := [other for other, count in tuning.disagreements.items() if count and other != name]:
        yield f"The judge also differs on {some_of(others)}. To tune one of those, add --dimension NAME."


def search_outlook(tuning: Tuning, most: int) -> str:
    """A dry run can price only the first step, since the rest depends on its verdicts."""
    calls = max(most * 2 * MOST_TRIED * len(split.searched) + 2 * len(split.unseen) for split in tuning.splits)
    return f"This prices the first step only. The search and its test add at most {calls:,} verdicts, within --budget."


def _headline(tuning: Tuning) -> str:
    if tuning.labels_needed:
        return "too few conversations are labelled."
    if tuning.agreement is None:
        return "the gain was not measured, as verdicts are missing."
    if not tuning.changes:
        return "no change was found yet." if tuning.is_cut_short else "no change to the anchors was found that helps."
    return {
        "better": "these anchors raise agreement with people.",
        "worse": "what helped in the search lowers agreement on the other labels.",
        "cannot_tell": "what helped in the search shows no clear gain on the other labels.",
    }[tuning.agreement.verdict]


def _result_lines(tuning: Tuning) -> Iterator[str]:
    change, edit, name = tuning.agreement, tuning.edit, tuning.split.name
    if change and edit:
        is_turn = tuning.file.rubric.dimensions[name].scope == "turn"
        yield from agreement_lines(
            change, ("unseen reply", "unseen replies") if is_turn else ("unseen conversation", "unseen conversations")
        )
    elif change and (share := change.old.agreement):
        yield f"Agreement with people on those is {percent(share.value)} ({percent_interval(share)})."
    if not (change and edit):
        return
    yield ""
    for one in tuning.changes:
        case = one.origin.item.case if one.origin else ""
        what = f"Add {case} as {one.anchor.label}" if one.index is None else f"Drop {anchor_title(name, one.index)}"
        yield f"{what}: {excerpt(redact(one.anchor.subject.agent_text), 100)}"
    yield "\n" + edit.patch.replace("\r", "")
    if tuning.is_applied:
        yield f"Wrote {display_path(edit.target)}. Remove any personal data from the new anchors before you commit."
        yield f"Next: judge regrade {tuning.record.manifest.id[-6:]} --budget USD, then judge calibrate"
    elif change.verdict == "better":
        yield "Nothing was written. To write it, add --apply: the verdicts are cached."
    else:
        yield "Nothing was written, and --apply writes only a gain that is more than noise."


def _labels_needed(tuning: Tuning) -> int | None:
    """To start at all, or to tell a gain of the size that was seen from noise."""
    change = tuning.agreement
    if change is None or change.verdict != "cannot_tell" or change.gained <= change.lost:
        return tuning.labels_needed or None
    steps = [1] * change.gained + [-1] * change.lost + [0] * (change.new.n - change.gained - change.lost)
    # Only half of them will be unseen.
    return 2 * max(0, (cases_needed(steps) or 0) - len(steps)) or None


def _change_json(change: AnchorChange) -> dict[str, Any]:
    where = {"case": change.origin.item.case} if change.origin else {"number": (change.index or 0) + 1}
    return {"change": "add" if change.origin else "drop", **where, "anchor": redact_data(change.anchor.to_json())}
