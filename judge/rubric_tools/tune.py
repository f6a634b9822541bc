"""judge rubric tune: searches one part of the labels for anchors to add or drop, and tests them on the other."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from judge.core.budgets import Project
from judge.core.digests import digest
from judge.core.errors import InputError
from judge.core.golden_set import GoldenSet
from judge.core.grade import Decision, Grade
from judge.core.rubric import Anchor, Dimension, Rubric
from judge.core.subject import Subject
from judge.judges.base import Question
from judge.judges.likeness import Wording, words_of
from judge.labels.agreement import agree
from judge.labels.items import Item, grade_value
from judge.labels.label import HumanLabel, Label
from judge.labels.observations import Observations, run_observations
from judge.labels.rubric_edit import RubricEdit, anchor_from_review, edit_anchors
from judge.rubric_tools.check import LEAST_ANCHORS, holdout_copies
from judge.rubric_tools.diff import AgreementChange, agreement_change, items_under
from judge.rubric_tools.inquiry import Inquiry
from judge.runs.lanes import Observer
from judge.sets.golden_set import SET_FILES, load_set
from judge.sets.rubric import RubricFile, only_dimensions, sets_using
from judge.store.record import RunRecord

LEAST_CONVERSATIONS = 15
"""In each part."""
MOST_TRIED = 8
"""Additions, and as many drops, for each change that is made."""
_LEAST_GAIN = 2
"""One reply flips by chance alone."""


@dataclass(frozen=True, slots=True)
class LabelledReply:
    item: Item
    people: HumanLabel
    conversation: str

    def agrees_with(self, grade: Grade) -> bool:
        """An abstention or an error does not, so that no anchor gains by making the judge give up."""
        mine, theirs = self.people.value, grade_value(grade)
        return mine is not None and theirs not in (None, "unsure") and agree(mine, theirs)


@dataclass(frozen=True, slots=True)
class AnchorChange:
    anchor: Anchor
    origin: LabelledReply | None = None
    """The reply that an added anchor is made from."""
    index: int | None = None
    """The place in the rubric of an anchor that is dropped."""


@dataclass(slots=True)
class LabelSplit:
    """One dimension's labels."""

    name: str
    searched: list[LabelledReply] = field(default_factory=list)
    unseen: list[LabelledReply] = field(default_factory=list)
    grades: dict[str, Grade] = field(default_factory=dict)
    """Of `searched`, by digest, under the anchors so far."""

    @property
    def sizes(self) -> tuple[int, int]:
        """In conversations."""
        return len({one.conversation for one in self.searched}), len({one.conversation for one in self.unseen})

    @property
    def lack(self) -> int:
        """A newly labelled conversation is as likely to fall into either part."""
        return 2 * max(0, LEAST_CONVERSATIONS - min(self.sizes))

    @property
    def missed(self) -> list[LabelledReply]:
        return [one for one in self.searched if not one.agrees_with(self.grades[one.item.digest])]


class _OutOfVerdicts(Exception):
    """The budget, Ctrl-C or the provider has ended a step."""


class Tuning:
    """Only one dimension is tuned and one proposal tested, so the test needs no correction for having tried many."""

    def __init__(
        self,
        file: RubricFile,
        reference: str,
        names: Collection[str],
        record: RunRecord,
        labels: Sequence[Label],
        project: Project,
    ) -> None:
        self.file, self.record = file, record
        self._reference, self._labels, self._project = reference, labels, project
        chosen = only_dimensions(file.rubric, names).dimensions
        self._items = items_under(record, file.rubric, chosen)
        self._sets = _sets_with_holdouts(file, record, project)
        self._conversations = _conversations(record, self._items.values())
        cases = (*record.inputs.cases.values(), *(case for one in self._sets for case in one.cases))
        self._held_out = {self._conversations.get(case.id) for case in cases if case.holdout}
        found = run_observations(self._items.values(), labels, [file.rubric])
        splits = [self._split(name, found.get(name)) for name in chosen]
        self.splits = [split for split in splits if not split.lack]
        self.split = min(splits, key=lambda split: (split.lack, -sum(split.sizes)))
        """That of the dimension which is tuned."""
        self.labels_needed = self.split.lack
        self.changes: list[AnchorChange] = []
        self.disagreements: dict[str, int] = {}
        """By dimension, in the searched part, before any change."""
        self.unexplained = self.tried = 0
        self.is_cut_short = self.is_applied = self._has_skipped = False
        self.edit: RubricEdit | None = None
        self.agreement: AgreementChange | None = None
        for split in self.splits:
            # A file that can't be edited is better found before anything is spent.
            self._edit(split.name, [AnchorChange(self._anchor(split.name, split.searched[0], "A trial."))])

    @property
    def first_questions(self) -> list[Question]:
        dimensions = self.file.rubric.dimensions
        return [one for split in self.splits for one in _questions(split.name, dimensions[split.name], split.searched)]

    @property
    def decision(self) -> Decision:
        """A search that could not finish has not shown that there is nothing to gain."""
        return "incomplete" if self.agreement is None or (self.is_cut_short and not self.changes) else "pass"

    async def run(self, inquiry: Inquiry, observer: Observer, most: int) -> None:
        self._inquiry, self._observer = inquiry, observer
        with suppress(_OutOfVerdicts):
            for split in self.splits:
                split.grades = await self._measure(split.name, self.file.rubric.dimensions[split.name], split.searched)
                self.disagreements[split.name] = len(split.missed)
            self.split = max(self.splits, key=lambda split: self.disagreements[split.name])
            self.unexplained = sum(not one.people.note for one in self.split.missed)
            self.is_cut_short = True
            with suppress(_OutOfVerdicts):
                while len(self.changes) < most and await self._improve():
                    pass
                self.is_cut_short = self._has_skipped
            self.edit = self._edit(self.split.name, self.changes) if self.changes else None
            await self._test()

    def apply(self) -> None:
        if self.edit and self.agreement and self.agreement.verdict == "better":
            self.edit.write(self._project)
            self.is_applied = True

    def _split(self, name: str, observations: Observations | None) -> LabelSplit:
        split = LabelSplit(name)
        for row in observations.rows if observations else ():
            if row.item and row.people and row.human is not None:
                reply = LabelledReply(row.item, row.people, self._conversations[row.case])
                (split.unseen if self._is_unseen(row.item) else split.searched).append(reply)
        return split

    def _is_unseen(self, item: Item) -> bool:
        """By the conversation's name alone, so that neither more labels nor a second try moves it to the other part."""
        conversation = self._conversations[item.case]
        return conversation in self._held_out or int(digest(["tune", conversation])[:8], 16) % 2 == 1

    async def _improve(self) -> bool:
        """Makes the one change that mends most, less what it breaks. False when none is worth making.

        Each is tried on the missed replies first. What it mends there is the most it can gain, so few need the rest.
        """
        split, best, best_grades, best_gain = self.split, None, {}, _LEAST_GAIN - 1
        missed = split.missed
        trials: list[tuple[int, AnchorChange, set[str], dict[str, Grade]]] = []
        try:
            for change in [*self._additions(missed), *self._drops(missed)]:
                # A conversation can't vouch for an anchor that was made from it.
                own = {one.origin.conversation for one in (*self.changes, change) if one.origin}
                wrong = [one for one in missed if one.conversation not in own]
                if len(wrong) < _LEAST_GAIN or (trials and not self._can_try(change, wrong, split.searched)):
                    continue
                grades = await self._try(change, wrong)
                self.tried += 1
                trials.append((sum(one.agrees_with(grades[one.item.digest]) for one in wrong), change, own, grades))
            for mended, change, own, grades in sorted(trials, key=lambda trial: -trial[0]):
                if mended <= best_gain:
                    break
                right = [one for one in split.searched if one.conversation not in own and one.item.digest not in grades]
                grades |= await self._try(change, right)
                gain = mended - sum(not one.agrees_with(grades[one.item.digest]) for one in right)
                if gain > best_gain:
                    best, best_grades, best_gain = change, grades, gain
        finally:
            if best:
                self.changes.append(best)
                split.grades |= best_grades
        return best is not None

    async def _try(self, change: AnchorChange, replies: Sequence[LabelledReply]) -> dict[str, Grade]:
        if not self._can_try(change, replies):
            raise _OutOfVerdicts
        return await self._judge(self.split.name, self._changed([*self.changes, change]), replies, "Searching")

    def _can_try(
        self, change: AnchorChange, replies: Sequence[LabelledReply], then: Sequence[LabelledReply] = ()
    ) -> bool:
        """The final test must still be affordable afterwards, and a trial on `then`. A no cuts the search short."""
        name, unseen = self.split.name, self.split.unseen
        old, new = self._changed([]), self._changed([*self.changes, change])
        later = [*_questions(name, old, unseen), *_questions(name, new, [*unseen, *then])]
        can_try = self._inquiry.can_afford(_questions(name, new, replies), later)
        self._has_skipped |= not can_try
        return can_try

    async def _test(self) -> None:
        name, sides = self.split.name, []
        versions = [self._changed([]), self._changed(self.changes)]
        rubrics = [self._rubric_of(version) for version in versions]
        for version in versions if self.changes else versions[:1]:
            grades = await self._measure(name, version, self.split.unseen)
            unseen = (item for item in self._items.values() if self._is_unseen(item))
            items = (replace(one, grades={name: grades[one.digest]} if one.digest in grades else {}) for one in unseen)
            sides.append(run_observations(items, self._labels, rubrics)[name])
        self.agreement = agreement_change(sides[0], sides[-1])

    async def _measure(self, name: str, dimension: Dimension, replies: Sequence[LabelledReply]) -> dict[str, Grade]:
        grades = await self._judge(name, dimension, replies, "Judging")
        if any(grade_value(grade) is None for grade in grades.values()):
            raise _OutOfVerdicts
        return grades

    async def _judge(
        self, name: str, dimension: Dimension, replies: Sequence[LabelledReply], stage: str
    ) -> dict[str, Grade]:
        grades = await self._inquiry.ask(_questions(name, dimension, replies), self._observer, stage)
        # An error among verdicts counts against the change. With no verdict at all, the provider is at fault.
        if any(grade.status == "skipped" for grade in grades) or (grades and not any(map(grade_value, grades))):
            raise _OutOfVerdicts
        return {one.item.digest: grade for one, grade in zip(replies, grades, strict=True)}

    def _additions(self, missed: Sequence[LabelledReply]) -> list[AnchorChange]:
        """Those most like the other missed replies first. None that `judge rubric check` would object to."""
        name, dimension = self.split.name, self._changed(self.changes)
        changes = [AnchorChange(self._anchor(name, one, one.people.note), one) for one in missed if one.people.note]
        offered = self._rubric_of(dimension.model_copy(update={"anchors": tuple(one.anchor for one in changes)}))
        copies = {copy[1] for one in self._sets for copy in holdout_copies(offered, one, self._project)}
        known = [(anchor.label, Wording.of(anchor.subject, dimension)) for anchor in dimension.anchors]
        used = {one.origin.conversation for one in self.changes if one.origin}
        kept = []
        for change in _most_like([one for index, one in enumerate(changes) if index not in copies], missed):
            label, new = change.anchor.label, Wording.of(change.anchor.subject, dimension)
            is_known = any(new == old or (label == its and new.is_near(old)) for its, old in known)
            if not is_known and change.origin and change.origin.conversation not in used:
                kept.append(change)
                known.append((label, new))
            if len(kept) == MOST_TRIED:
                break
        return kept

    def _drops(self, missed: Sequence[LabelledReply]) -> list[AnchorChange]:
        """The file's own anchors that have a label which the judge gave wrongly, and enough others of their label."""
        name = self.split.name
        anchors, last = self.file.rubric.dimensions[name].anchors, self.file.definitions[name][-1]
        counts = Counter(anchor.label for anchor in self._changed(self.changes).anchors)
        given = {str(grade_value(self.split.grades[one.item.digest])) for one in missed}
        gone = {one.index for one in self.changes}
        changes = [
            AnchorChange(anchor, index=index)
            for index, anchor in enumerate(anchors)
            if index >= len(anchors) - last.anchors and index not in gone
            if anchor.label in given and counts[anchor.label] > LEAST_ANCHORS
        ]
        return list(filter(self._can_write, _most_like(changes, missed)[:MOST_TRIED]))

    def _can_write(self, change: AnchorChange) -> bool:
        """An anchor can't be dropped that is inherited, or shared through a YAML alias."""
        with suppress(InputError):
            return bool(self._edit(self.split.name, [*self.changes, change]))
        return False

    def _anchor(self, name: str, reply: LabelledReply, why: str) -> Anchor:
        item, value = reply.item, reply.people.value
        assert value is not None, "only settled labels are split"
        cases = [self.record.inputs.cases[case] for case, _ in item.copies]
        return anchor_from_review(cases, item.digest, item.subject, item.dimensions[name], value, why)

    def _changed(self, changes: Sequence[AnchorChange]) -> Dimension:
        dimension, gone = self.file.rubric.dimensions[self.split.name], {one.index for one in changes}
        kept = (anchor for index, anchor in enumerate(dimension.anchors) if index not in gone)
        return dimension.model_copy(update={"anchors": (*kept, *(one.anchor for one in changes if one.index is None))})

    def _rubric_of(self, dimension: Dimension) -> Rubric:
        return self.file.rubric.model_copy(update={"dimensions": {self.split.name: dimension}})

    def _edit(self, name: str, changes: Sequence[AnchorChange]) -> RubricEdit:
        added = [one.anchor for one in changes if one.index is None]
        dropped = [one.index for one in changes if one.index is not None]
        return edit_anchors(self.file.path, self._reference, self._project, name, added, dropped)


def _questions(name: str, dimension: Dimension, replies: Iterable[LabelledReply]) -> list[Question]:
    return [Question(name, dimension, one.item.subject, one.item.case) for one in replies]


def _conversations(record: RunRecord, items: Iterable[Item]) -> dict[str, str]:
    """A name for each case's conversation. Its turns and repeats go together, and so do cases that share an item."""
    groups = {case: {case} for case in record.inputs.cases}
    for item in items:
        joined = set().union(*(groups[case] for case, _ in item.copies))
        groups |= dict.fromkeys(joined, joined)
    return {case: min(group) for case, group in groups.items()}


def _sets_with_holdouts(file: RubricFile, record: RunRecord, project: Project) -> list[GoldenSet]:
    """As they are today, since a case may have been held out since the run."""
    own = project.root / record.manifest.golden_set.folder
    folders = dict.fromkeys(folder.resolve() for folder in (own, *sets_using(file.path, project, unreadable=[])))
    sets = (load_set(one, needs_agent=False) for one in folders if any((one / name).is_file() for name in SET_FILES))
    return [one for one in sets if any(case.holdout for case in one.cases)]


def _most_like(changes: Sequence[AnchorChange], missed: Sequence[LabelledReply]) -> list[AnchorChange]:
    """By the words that an anchor shares with the missed replies. It only says what to try first."""
    counts = Counter(word for one in missed for word in _words(one.item.subject))

    def likeness(change: AnchorChange) -> float:
        words = _words(change.anchor.subject)
        return sum(counts[word] for word in words) / math.sqrt(len(words) or 1)

    return sorted(changes, key=likeness, reverse=True)


def _words(subject: Subject) -> set[str]:
    return set(words_of(f"{subject.customer_text} {subject.agent_text}"))
