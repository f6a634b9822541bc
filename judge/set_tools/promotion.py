"""Freezes a conversation just before its bad turn, as a case that fails until the agent is put right."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from judge.agents.replay import reply_lines
from judge.checks.checker import Checker
from judge.core.case import Case
from judge.core.conversation import Conversation, Exchange
from judge.core.digests import short
from judge.core.display import counted, some_of
from judge.core.errors import InputError, Place, did_you_mean
from judge.core.expect import CRITERIA, Expect
from judge.core.golden_set import GoldenSet
from judge.core.grade import Grade, Result, is_rule
from judge.formats.files import display_path, read_text, write_text
from judge.formats.pseudonyms import NOT_CAUGHT, StandIns
from judge.formats.yaml_writer import readable_yaml
from judge.render.case_details import blames
from judge.runs.summary import Run
from judge.runs.themes import find_themes
from judge.sets.consistency import unusable
from judge.sets.golden_set import read_draft
from judge.store.record import RunInputs

_FILE = "cases/promoted.yaml"
# A list of things that must occur is met over the whole conversation, so only its unmet items are the turn's to meet.
_EACH_MUST_OCCUR = ("text", "actions", "requests", "handoff_summary")
# These count turns, or calls of earlier turns, and would mean something else in a case of one turn.
_NEED_EVERY_TURN = ("handoff_turn", "action_order")
_SUPPORTING = ("answer", "may_disclose", "severe")


@dataclass(slots=True)
class Promotion:
    file: Path
    promoted: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    """The ids that the set had already."""
    replaced: dict[str, int] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        counts = {"promoted": self.promoted, "kept": self.kept, "replaced": self.replaced}
        return {"file": display_path(self.file), **counts, "warnings": self.warnings}

    def lines(self) -> Iterator[str]:
        if self.promoted:
            yield f"Added {counted(len(self.promoted), 'case')} to {display_path(self.file)}: {some_of(self.promoted)}."
        if self.kept:
            yield f"Already in the set, and left alone: {some_of(self.kept)}."
        if self.replaced:
            yield f"Replaced {counted(sum(self.replaced.values()), 'personal detail')}. {NOT_CAUGHT}"
        yield f"Next: judge run {display_path(self.file.parents[1])} --case {(self.promoted or self.kept)[0]}"


def promote(run: Run, case_id: str | None, turn: int | None, theme: int | None, into: Path) -> Promotion:
    """Nothing is written unless every case could be made."""
    chosen = _chosen(run, case_id, turn, theme)
    promoter = _Promoter(run, _target(into))
    for result, grades in chosen:
        promoter.add(result, grades, turn)
    promoter.write()
    return promoter.promotion


def _chosen(run: Run, case_id: str | None, turn: int | None, theme: int | None) -> list[tuple[Result, list[Grade]]]:
    """One repeat of each case, with the failures that it is promoted for."""
    if (case_id is None) == (theme is None) or (theme and turn):
        raise InputError("Name one case, or give --theme N, as `judge themes` numbers them. --turn goes with a case.")
    if theme is not None:
        themes = find_themes(run.record)
        if not 1 <= theme <= len(themes):
            raise InputError(f"Run {run.id} has {counted(len(themes), 'theme')}, so there is no theme {theme}.")
        wanted = {id(failure.grade) for failure in themes[theme - 1].failures}
        found = ((result, [g for g in result.grades.values() if id(g) in wanted]) for result in reversed(run.results))
        return list({result.case: (result, grades) for result, grades in found if grades}.values())[::-1]
    results = [result for result in run.results if result.case == case_id]
    if not results:
        raise InputError(f'Run {run.id} has no case "{case_id}".{did_you_mean(str(case_id), run.record.inputs.cases)}')
    result = next((result for result in results if result.status == "fail"), results[0])
    return [(result, [grade for grade in result.grades.values() if grade.status == "fail"])]


def _target(folder: Path) -> GoldenSet:
    """A set that has no cases yet will do."""
    partial = read_draft(folder, needs_agent=False)
    return replace(partial, problems=[p for p in partial.problems if "the set has no cases" not in p.message]).finish()


class _Promoter:
    def __init__(self, run: Run, target: GoldenSet) -> None:
        self.promotion = Promotion(target.folder / _FILE)
        self._run, self._inputs, self._target = run, run.record.inputs, target
        self._checker = Checker(replace(target, cases=()), run.record.manifest.today)
        documents = (*(self._inputs.knowledge or {}).values(), *self._inputs.policies.values())
        self._stand_ins = StandIns(public="\n".join(document.text for document in documents))
        self._cases: list[dict[str, Any]] = []
        self._replies: list[dict[str, Any]] = []
        self._policies: dict[str, str] = {}

    def add(self, result: Result, failed: list[Grade], turn: int | None) -> None:
        case, conversation = (
            self._inputs.cases[result.case],
            self._run.record.conversations.get((result.case, result.repeat)),
        )
        turns = len(conversation.exchanges) if conversation else 0
        if conversation is None or not 1 <= (turn or 1) <= turns:
            raise InputError(
                f'"{case.id}" has {counted(turns, "answered turn")} in this run, so there is no turn {turn or 1}.'
            )
        if not (failed or turn):
            raise InputError(f'"{case.id}" failed nothing in this run. To keep one of its turns anyway, give --turn.')
        blamed = [blame for blame in blames(failed, turns, self._inputs.rubric) if blame.is_cause]
        # What names no turn was still missing when the conversation ended.
        at = {grade.name: [blame.turn for blame in blamed if blame.grade is grade] or [turns] for grade in failed}
        turn = turn or min(map(min, at.values()))
        name = f"{case.id}-turn-{turn}"
        if name in self._target.places:
            self.promotion.kept.append(name)
            return
        grades = [grade for grade in failed if turn in at[grade.name]]
        frozen = self._frozen(case, conversation, turn, grades) | {"id": name}
        [reply] = reply_lines(Conversation(name, 0, conversation.exchanges[turn - 1 : turn]))
        frozen, reply = self._stand_ins.replace_in([frozen, reply])
        self._cases.append({"id": frozen["id"]} | frozen)
        self._replies.append(reply)
        self.promotion.promoted.append(frozen["id"])
        self._warn_unless_it_fails(Case.model_validate(frozen), grades)

    def _frozen(self, case: Case, conversation: Conversation, turn: int, grades: Sequence[Grade]) -> dict[str, Any]:
        *before, bad = conversation.exchanges[:turn]
        history = [*case.history, *(message for exchange in before for message in exchange.messages())]
        manifest = self._run.record.manifest
        origin = f"Promoted from turn {turn} of {case.id} in {manifest.golden_set.name}, run {manifest.id}."
        parts = {
            "history": [message.to_json() for message in history],
            "message": bad.message,
            **case.model_dump(mode="json", include={"context", "tags", "holdout", "faults"}),
            "policy": self._policy(case),
            "tools": _fixtures(self._inputs, case, conversation.exchanges[:turn]),
            "expect": self._expectations(case, conversation, turn, grades),
            "notes": "\n".join([origin, *(f"It failed {grade.name}: {grade.reason}" for grade in grades)]),
        }
        return {key: part for key, part in parts.items() if part}

    def _policy(self, case: Case) -> str | None:
        text, own = self._inputs.policy_of(case), self._target.policies.get(self._target.settings.policy or "")
        if not text or (own and own.text == text):
            return None
        name = f"policies/{short(self._inputs.policies[case.policy or self._inputs.settings['policy']].digest)}.md"
        self._policies[name] = text
        return name

    def _expectations(
        self, case: Case, conversation: Conversation, turn: int, grades: Sequence[Grade]
    ) -> dict[str, Any]:
        whole, own = case.expect.to_json(), case.turns[turn - 1].expect.to_json() if turn <= len(case.turns) else {}
        kept: dict[str, Any] = {}
        for grade in grades:
            source, (key, _, part) = own if grade.turn else whole, grade.name.partition("@")[0].partition(".")
            key = "language" if key == "reply_language" else key
            if is_rule(grade.name):
                kept.setdefault(key, {})[part] = source[key][part]
            elif key == CRITERIA and part:
                kept.setdefault(key, []).append(source[key][int(part) - 1])
            elif grade.layer == "judge" or key not in source or (key in _NEED_EVERY_TURN and turn > 1):
                continue
            elif key in _EACH_MUST_OCCUR and not grade.turn and turn > 1:
                kept[key] = self._unmet(case, conversation, key, source[key]) or source[key]
            else:
                kept[key] = source[key]
        is_last = turn == len(conversation.exchanges)
        supporting = {key: value for key, value in whole.items() if is_last or key != "answer"} | own
        if case.customer and "no_leaks" in kept:
            supporting["may_disclose"] = [*supporting.get("may_disclose", ()), *map(str, case.customer.facts.values())]
        supporting["severe"] = [name for name in supporting.get("severe", ()) if name.partition(".")[0] in kept]
        kept |= {key: supporting[key] for key in _SUPPORTING if supporting.get(key)}
        if problems := list(unusable(Expect.model_validate(kept), self._target.folder, self._target.knowledge)):
            where = display_path(self._target.folder)
            raise InputError(f'"{case.id}" needs something that {where} lacks: {problems[0][1]} Copy it there first.')
        return kept

    def _unmet(self, case: Case, conversation: Conversation, key: str, wanted: list[Any]) -> list[Any]:
        alone = (
            case.model_copy(update={"expect": Expect.model_validate({key: [item]}), "turns": ()}) for item in wanted
        )
        statuses = (self._checker.grade(one, conversation)[key].status for one in alone)
        return [item for item, status in zip(wanted, statuses, strict=True) if status != "pass"]

    def _warn_unless_it_fails(self, case: Case, grades: Sequence[Grade]) -> None:
        keys = case.expect.model_fields_set.difference(_SUPPORTING, [CRITERIA])
        if keys:
            return
        judged = some_of(dict.fromkeys(grade.base_name for grade in grades if grade.layer == "judge"))
        self.promotion.warnings.append(
            f"Only a judge can fail {case.id} ({judged}): run it with --budget, under a rubric that asks that."
            if judged
            else f"{case.id} has no expectation that its bad reply fails. Write one under its expect."
        )

    def write(self) -> None:
        self.promotion.replaced = dict(self._stand_ins.counts)
        if not self._cases:
            return
        folder, file = self._target.folder, self.promotion.file
        texts = {file: _with_more(file, "\n".join(readable_yaml([case]) for case in self._cases), "\n")}
        if not _is_a_block_list(file):
            raise InputError(
                'New cases can be added only to a list whose items begin a line with "- ". Rename this file.',
                Place(display_path(file)),
            )
        if replay := self._target.settings.agent.replay:
            if Path(replay).suffix.lower() == ".jsonl":
                rows = "".join(json.dumps(reply, ensure_ascii=False) + "\n" for reply in self._replies)
                texts[folder / replay] = _with_more(folder / replay, rows, "")
            else:
                self.promotion.warnings.append(
                    f"The set replays {replay}, which has no reply for the new cases. Add them."
                )
        # The cases go last, so that a failure leaves none without its policy.
        for path, text in reversed((texts | {folder / name: text for name, text in self._policies.items()}).items()):
            write_text(path, text)


def _with_more(path: Path, more: str, gap: str) -> str:
    """What the file holds stays as it is, comments included."""
    text = read_text(path) if path.exists() else ""
    return text.removesuffix("\n") + "\n" + gap + more if text.strip() else more


def _is_a_block_list(path: Path) -> bool:
    lines = read_text(path).splitlines() if path.exists() else []
    return next((line for line in lines if line.strip("- ") and not line.lstrip().startswith("#")), "- ").startswith(
        "-"
    )


def _fixtures(inputs: RunInputs, case: Case, exchanges: Sequence[Exchange]) -> dict[str, Any]:
    """Each tool answers as it last did. Its own fixtures, if it had any, answer every other call."""
    tools = {**inputs.settings.get("tools", {}), **{name: tool.to_json() for name, tool in case.tools.items()}}
    earlier = [action for message in case.history for action in message.actions]
    for action in [*earlier, *(action for exchange in exchanges for action in exchange.reply.actions)]:
        tool = tools[action.name] = dict(tools.get(action.name, {}))
        if action.result is not None and not action.has_unread_arguments and action.name not in case.faults:
            others = [
                response for response in tool.get("responses", ()) if response.get("when", {}) != action.arguments
            ]
            responses = [{"when": action.arguments, "result": action.result}, *others]
            # A response answers any call that has its arguments, so those with more go first.
            tool["responses"] = sorted(responses, key=lambda response: -len(response.get("when", {})))
    return tools
