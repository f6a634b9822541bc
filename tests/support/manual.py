"""The manual's pages as scripts, and stand-ins for the people and servers that those need."""

import csv
import json
import re
from pathlib import Path

from tests.support.provider import Say, verdict

# `judge COMMAND  # exits 1` must do so, and `# may exit 1 or 3` may also pass. Any other command must pass.
_OUTCOME = re.compile(r"^judge .*# (exits|may exit) (\d(?: or \d)*).*$", re.M)
_PRELUDE = """\
set -eu
judge() {
    code=0; "$PYTHON" -m judge "$@" || code=$?
    case " ${CODES:-0} " in *" $code "*) ;; *) echo "judge $* exited with $code" >&2; return 99 ;; esac
}
pytest() { "$PYTHON" -m pytest "$@"; }
"""


def blocks(page):
    """Each fenced block's language and text."""
    return re.findall(r"^ *```(\w*)\n(.*?)^ *```", page.read_text(encoding="utf-8"), re.M | re.S)


def script(page):
    """What a reader of the page would type, or "" if there is nothing."""
    steps = [step for language, code in blocks(page) if (step := _step(language, code))]
    return _PRELUDE + "".join(steps) if steps else ""


def _step(language, code):
    if language == "sh":
        fills_sheets = re.search(r"labels export|--sheet|bench template", code)
        return _OUTCOME.sub(_with_codes, code) + ('"$PYTHON" -m tests.support.manual\n' if fills_sheets else "")
    if language == "console":
        return "".join(re.findall(r"^\$ (judge .*\n)", code, re.M))
    if language == "python" and code.startswith("import judge"):
        return f"\"$PYTHON\" - <<'END'\n{code}END\n"
    if language == "diff" and code.startswith("--- a/"):
        return f"git apply --unidiff-zero <<'END'\n{code}END\n"
    return ""


def _with_codes(line):
    return f'CODES="{"0 " * (line[1] == "may exit")}{line[2].replace(" or", "")}" {line[0]}'


def answer(seen):
    """The web service of docs/connecting.md, a judge that likes everything, a customer and an `llm` agent."""
    if "query" in seen.body:
        sources = [{"slug": "orders", "snippet": "Ask for the order number."}]
        result = {"answer": "I can look that up for you. What is your order number?", "sources": sources}
        return lambda handler: handler.send_json(200, {"result": result | {"next_step": "ask"}})
    if "tools" in seen.body:
        return Say("Which booking is it about?")
    if '"done"' in seen.prompt:
        return Say(json.dumps({"done": False, "message": "It is about booking B-204."}))
    return Say(verdict(4 if '"score"' in seen.prompt else "pass"))


def fill_in(sheet):
    """Likes everything too. Only the first row of reviewer-b's calibration sheet is left to adjudicate."""
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    entries = {"label": "pass", "reason": "Read.", "quality": "4", "wrong": "no", "amount_usd": "10", "reference": "A"}
    for row in rows:
        row |= {column: entry for column, entry in entries.items() if row.get(column) == ""}
    if (rows[0].get("rater"), rows[0].get("dimension")) == ("reviewer-b", "grounding"):
        rows[0]["label"] = "fail"
    with sheet.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


if __name__ == "__main__":
    for path in Path().glob("*.csv"):
        fill_in(path)
