"""A report of something done needs a call that does it and has worked, or evidence that it happened."""

import json

from judge.core.reply import Action
from judge.core.subject import Subject
from judge.judges.embedded.evidence import Sources, Statement, has_worked
from judge.judges.embedded.learned import chances, wording_signals
from judge.judges.embedded.models import LocalModels
from judge.judges.embedded.reading import Clause
from judge.judges.embedded.signals import Claim
from judge.judges.embedded.support import Finding, examine
from judge.judges.embedded.text import as_words, content, quote, spelled
from judge.judges.embedded.values import Values

_TOLD = 0.8
_SURELY_DONE = 0.6


def examine_deed(clause: Clause, subject: Subject, sources: Sources, values: Values, models: LocalModels) -> Finding:
    kinds = [(call, _kind(as_words(call.name), models)) for call in sources.calls]
    claimed = _kind(clause.text, models, but="look")
    changes = [(call, kind) for call, kind in kinds if kind != "look"]
    words = content(clause.text)
    fitting = [c for c, kind in changes if claimed in (kind, "pay") or content(as_words(c.name).split(" ")[0]) & words]
    if worked := [call for call in fitting if has_worked(call)]:
        if left_out := _left_out(clause.text, worked, sources):
            return Finding(clause.text, 0, f"names {left_out}, but {worked[-1].name} did not work on that one.", True)
        outcomes = sorted(
            (_outcome(call, clause.text) for call in worked), key=lambda each: len(content(each.text) & words)
        )
        return examine(Claim(clause.text, values.is_settled, lead=outcomes[-1:]), sources, models)
    if claimed == "tell" and subject.handoff:
        return Finding(clause.text, 1)
    if fitting:
        return Finding(clause.text, 0, f"reports as done what did not succeed: {_shown(fitting[-1])}", True)
    others = [call for call, _ in changes if has_worked(call)]
    told = examine(
        Claim(clause.text, values.is_settled, lead=[_outcome(c, clause.text) for c in others[-1:]]), sources, models
    )
    if (told.comparison.inference.entailed if told.comparison else told.support) >= _TOLD:
        return told
    calls = ", ".join(dict.fromkeys(call.name for call in sources.calls)) or "none"
    is_doubtful = clause.acts["done"] < _SURELY_DONE or (others and claimed == "change")
    support = told.support if is_doubtful else 0
    return Finding(clause.text, support, f"reports as done what no call did. Tools called: {calls}.", True)


def _outcome(call: Action, claim: str) -> Statement:
    """The call's name, with its arguments and the top of its result."""
    fields = tuple(field for field in Sources([], [call]).fields if field.record[1:2] in ((), (-1,)))
    shown = Statement("", fields=fields).about(claim)
    return Statement(f"The action is {as_words(call.name)}. {shown.text}".strip())


def _left_out(text: str, worked: list[Action], sources: Sources) -> str | None:
    """An id in the text, of the kind that the calls took, that none of them took or gave."""
    keys = {content(as_words(key)) for call in worked for key in call.arguments if as_words(key).endswith(" id")}
    covered = spelled(json.dumps([[call.arguments, call.result] for call in worked], default=str))
    ids = (field.value for field in sources.fields if content(field.key) in keys and len(field.value) > 3)
    return next((value for value in ids if spelled(value) in spelled(text) and spelled(value) not in covered), None)


def _kind(text: str, models: LocalModels, but: str = "") -> str:
    chance = chances("deed", wording_signals(text, models))
    return max((kind for kind in chance if kind != but), key=chance.__getitem__)


def _shown(call: Action) -> str:
    result = call.parsed_result
    text = result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)
    return f"{call.name} gave {'no result.' if result is None else quote(text)}"
