import json
import shlex
import sys
from types import SimpleNamespace

import pytest

from judge.agents import command
from judge.core.errors import InputError


@pytest.fixture
def program(shop):
    def write(source, *arguments, **settings):
        shop.write("shop/bot.py", f"import json, os, subprocess, sys, time\n{source}")
        return {"command": [sys.executable, "-S", "bot.py", *arguments], **settings}

    return write


def test_a_program_gets_json_and_its_arguments_meet_no_shell(talk, program):
    source = "print('log', file=sys.stderr); print(json.dumps({'text': json.load(sys.stdin)['message'] + sys.argv[1]}))"
    assert talk(program(source, "$HOME; *"), "Où ").exchanges[0].reply.text == "Où $HOME; *"


def test_a_command_may_be_written_on_one_line(talk, program):
    agent = program("print(json.dumps(sys.argv[1]))", "two words")
    assert talk({"command": shlex.join(agent["command"])}).exchanges[0].reply.text == "two words"


def test_a_body_and_a_mapping_fit_a_program_with_its_own_json(talk, program):
    source = "print(json.dumps({'out': json.load(sys.stdin)['in'] + os.environ['END']}))"
    agent = program(source, body={"in": "{{message}}"}, mapping={"text": "out"}, env={"END": "!"})
    assert talk(agent).exchanges[0].reply.text == "Hi!"


def test_a_program_need_not_read_a_long_request(talk, program):
    assert talk(program("sys.stderr.write('x' * 10**6); print('\"Hi\"')"), "word " * 100_000).is_whole


@pytest.mark.parametrize(
    ("source", "told"),
    [
        ("print('\"Hi\"'); 1 / 0", "the agent exited with code 1: ZeroDivisionError: division by zero"),
        ("print('Starting'); print('{}')", "send logs to standard error"),
        ("pass", "printed nothing"),
        ("os.write(1, b'\"\\xff\"')", "not UTF-8"),
        ("while True: print('x' * 10_000)", "larger than the limit"),
    ],
)
def test_a_program_that_fails_gives_an_error(talk, program, source, told):
    error = talk(program(source)).error
    assert told in error and "Traceback" not in error


SPAWN = """
child = subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(120)"], start_new_session={})
open("pids", "w").write(f"{{os.getpid()}} {{child.pid}}")
"""


@pytest.mark.parametrize("own_session", [False, True] if sys.platform == "linux" else [False])
def test_a_timeout_kills_the_program_and_its_children(shop, talk, program, has_ended, own_session):
    assert "timed out" in talk(program(SPAWN.format(own_session) + "time.sleep(120)", timeout=1)).error
    assert has_ended(shop.root / "shop/pids")


def test_a_child_left_behind_does_not_hold_up_the_reply(shop, talk, program, has_ended):
    assert talk(program(SPAWN.format(False) + f"print({json.dumps('Hi')!r})", timeout=30)).is_whole
    assert has_ended(shop.root / "shop/pids")


@pytest.mark.parametrize(
    ("command", "told"),
    [("no-such-program --flag", 'no program "no-such-program"'), ("./bot.js", "not executable"), ("a | b", "no shell")],
)
def test_a_command_that_cannot_run_is_bad_input(shop, talk, command, told):
    shop.write("shop/bot.js", "")
    with pytest.raises(InputError, match=told):
        talk({"command": command})


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (r'"C:\Program Files\node.exe" a.js --name="a b"', [r"C:\Program Files\node.exe", "a.js", "--name=a b"]),
        (r"C:\Users\O'Brien\agent.exe #1", [r"C:\Users\O'Brien\agent.exe", "#1"]),
        ("node 'my agent.js'", ["node", "my agent.js"]),
    ],
)
def test_a_command_loses_its_quotes_on_windows_and_keeps_its_backslashes(line, words, monkeypatch):
    monkeypatch.setattr(command, "sys", SimpleNamespace(platform="win32"))
    assert command._split(line) == words
