import json
import sys
from textwrap import dedent

import pytest

from judge.core import secrets
from judge.core.errors import InputError
from judge.core.reply import REPORTABLE


@pytest.fixture
def agent(shop):
    def write(source, **settings):
        shop.write("shop/agent.py", dedent(source))
        return {"python": "agent.py:answer", **settings}

    return write


ECHO = "import json\ndef answer(request): return json.dumps(request)"


def test_the_request_holds_nothing_about_the_case_but_what_a_customer_brings(talk, agent):
    history = [{"role": "user", "content": "Hello"}]
    case = {"id": "hidden", "message": "Où?", "history": history, "context": {"n": 1}, "tags": {"hidden": "x"}}
    first, second = talk.all(agent(ECHO), [case | {"expect": {"text": "hidden"}}, "Hi"], as_of="2026-09-09")
    request, other = (json.loads(found.exchanges[0].reply.text) for found in (first, second))
    assert request.pop("conversation_id") != other["conversation_id"]
    assert request == {"message": "Où?", "history": history, "context": {"n": 1}, "as_of": "2026-09-09"}


def test_a_plain_string_reports_nothing_else_and_an_object_reports_everything(talk, agent):
    source = "def answer(request): return 'Hi' if request['message'] == 'plain' else {'text': 'Hi'}"
    plain, whole = talk.all(agent(source), ["plain", "object"])
    assert (plain.exchanges[0].unreported, whole.exchanges[0].unreported) == (REPORTABLE, frozenset())


def test_an_async_agent_keeps_one_event_loop(talk, agent):
    source = """
        import asyncio
        loops = set()
        async def answer(request):
            await asyncio.sleep(0)
            loops.add(asyncio.get_running_loop())
            return str(len(loops))
    """
    found = talk(agent(source), {"turns": [{"message": "a"}, {"message": "b"}]})
    assert [exchange.reply.text for exchange in found.exchanges] == ["1", "1"]


FAULTY = """
    import ctypes, os, sys, time
    def answer(request):
        print("noise"); os.write(1, b"more noise")
        exec(request["message"])
        return "Fine."
"""


@pytest.mark.parametrize(
    ("code", "told"),
    [
        ("1 / 0", "the agent raised ZeroDivisionError: division by zero (shop/agent.py:5)"),
        ("sys.exit(7)", "the agent raised SystemExit: 7"),
        ("input()", "the agent raised EOFError"),
        ("os._exit(9)", "the agent exited with code 9"),
        ("ctypes.string_at(0)", "the agent was killed by signal 11"),
        ("while True: pass", "timed out"),
    ],
)
def test_a_fault_is_one_cases_error_and_the_rest_go_on(talk, agent, code, told):
    timeout = 0.5 if "while" in code else 60
    bad, good = talk.all(agent(FAULTY, timeout=timeout), [code, "pass"])
    assert told in bad.error
    assert "Traceback" not in bad.error and "\n" not in bad.error
    assert good.exchanges[0].reply.text == "Fine."


def test_the_traceback_is_kept_apart(talk, agent):
    assert "Traceback" in talk(agent(FAULTY), "1 / 0").trace


@pytest.mark.parametrize(
    ("value", "told"),
    [
        ("None", "it is null"),
        ("[1]", "it is a list"),
        ("{'cards': 'mug'}", '"cards" must be a list of objects'),
        ("{'actions': [{}]}", 'with a "name"'),
        ("{'text': object()}", "type object"),
        ("'x' * 5_000_000", "larger than the limit"),
        ("{'error': 'no database'}", "reported an error: no database"),
        ("{'cards': [{'a': eval('[' * 99 + ']' * 99)}]}", "nested more than"),
    ],
)
def test_what_is_no_reply_is_an_error(talk, agent, value, told):
    bad, good = talk.all(agent("def answer(request): return eval(request['message'])"), [value, "'Fine.'"])
    assert told in bad.error
    assert good.is_whole


def test_ordinary_python_values_become_strict_json(talk, agent):
    source = """
        import dataclasses, datetime, decimal
        @dataclasses.dataclass
        class Reply:
            text: str
            cards: tuple
        def answer(request):
            card = {"price": decimal.Decimal("9.90"), "due": datetime.date(2026, 1, 2), "score": float("nan")}
            return Reply("half \\ud83d", (card,))
    """
    reply = talk(agent(source)).exchanges[0].reply
    assert (reply.text, reply.cards) == ("half \ufffd", ({"price": "9.90", "due": "2026-01-02", "score": None},))


def test_latency_is_our_timing_without_the_start_up(talk, agent):
    source = "import time\ntime.sleep(1.2)\ndef answer(request):\n time.sleep(0.05)\n return {'latency_ms': 1}"
    exchange = talk(agent(source, timeout=1)).exchanges[0]
    assert 50 <= exchange.latency_ms < 1000
    assert not exchange.latency_recorded


def test_a_fast_agent_needs_few_processes_and_a_slow_one_gets_more(talk, agent):
    source = "import os, time\ndef answer(request):\n time.sleep(float(request['message']))\n return str(os.getpid())"

    def processes(cases):
        return len({found.exchanges[0].reply.text for found in talk.all(agent(source), cases)})

    assert processes(["0"] * 64) <= 4
    assert processes(["0.7"] * 4) >= 3


def test_an_agent_that_can_only_run_once_is_shared(talk, agent):
    source = "import os, time\nos.mkdir('lock')\ndef answer(request):\n time.sleep(0.4)\n return 'Hi'"
    assert all(found.is_whole for found in talk.all(agent(source), ["a", "b", "c", "d"]))
    assert "FileExistsError" in talk.warnings[0]


SPAWNER = """
    import os, subprocess, sys, time
    def answer(request):
        child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(120)"])
        with open("pids.tmp", "w") as file:
            file.write(f"{os.getpid()} {child.pid}")
        os.rename("pids.tmp", "pids")
        time.sleep(120)
"""


def test_a_timeout_kills_the_agents_children_too(shop, talk, agent, has_ended):
    assert "timed out" in talk(agent(SPAWNER, timeout=1)).error
    assert has_ended(shop.root / "pids")


@pytest.mark.parametrize("signal", [2, 9])
def test_the_agent_does_not_outlive_us(shop, agent, eventually, has_ended, signal):
    shop.golden_set([{"id": "a", "message": "Hi"}], agent=agent(SPAWNER, family="none"))
    with shop.start("try", "shop", "Hi") as process:
        assert eventually((shop.root / "pids").exists)
        process.send_signal(signal)
        process.communicate(timeout=20)
    assert has_ended(shop.root / "pids")


@pytest.mark.parametrize(
    ("source", "told"),
    [
        ("import no_such_thing\ndef answer(request): ...", "agent.interpreter"),
        ("raise RuntimeError('no index')\ndef answer(request): ...", "RuntimeError: no index (shop/agent.py:1)"),
        ("import os\nos._exit(3)\ndef answer(request): ...", "exited with code 3, while it was being imported"),
        ("answer = 5", "answer is not a function"),
    ],
)
def test_an_agent_that_cannot_be_loaded_is_bad_input(talk, agent, source, told):
    with pytest.raises(InputError) as caught:
        talk(agent(source))
    assert told in str(caught.value)


def test_an_import_that_hangs_is_given_up(talk, agent):
    with pytest.raises(InputError, match="startup_timeout"):
        talk(agent("while True: pass\ndef answer(request): ...", startup_timeout=0.3))


@pytest.mark.parametrize("target", ["bot.main:Bot.answer", "../bot/main.py:Bot.answer"])
def test_a_package_in_the_working_folder_can_import_its_parts_and_the_sets_files(shop, talk, target):
    shop.write("bot/__init__.py", "")
    shop.write("bot/words.py", "HELLO = 'Hello'")
    shop.write("shop/names.py", "NAME = 'Ada'")
    source = "import http.client, names\nfrom . import words\nclass Bot:\n answer = lambda _: words.HELLO + names.NAME"
    shop.write("bot/main.py", source)
    assert talk({"python": target}).exchanges[0].reply.text == "HelloAda"


def test_the_agent_can_have_its_own_interpreter_and_variables(shop, talk, agent):
    shop.write("env/python", f'#!/bin/sh\nprintf banner\nWHO=own exec "{sys.executable}" "$@"').chmod(0o755)
    source = "import os\ndef answer(request): return os.environ['WHO'] + os.environ['PORT']"
    found = talk(agent(source, interpreter="../env/python", env={"PORT": 80}))
    assert found.exchanges[0].reply.text == "own80"


def test_a_secret_is_kept_out_of_replies_errors_and_traces(talk, agent):
    secrets.remember("made-up-token-91731")
    said, raised = talk.all(
        agent("def answer(request): return eval(request['message'])"),
        ["{'cards': [{'key': 'made-up-token-91731'}]}", "int('made-up-token-91731')"],
    )
    assert "made-up-token" not in json.dumps([said.exchanges[0].reply.to_json(), raised.error, raised.trace])


def test_replies_with_none_of_our_keys_are_warned_of(talk, agent):
    assert talk(agent("def answer(request): return {'output': 'Hi'}")).exchanges[0].reply.is_empty
    assert "Found: output" in talk.warnings[0]
