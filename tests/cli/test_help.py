import re

from typer.main import get_command

from judge.cli.app import app


def every_command(command, words=()):
    yield words
    context = command.context_class(command)
    for name in command.list_commands(context) if hasattr(command, "commands") else ():
        yield from every_command(command.get_command(context, name), (*words, name))


def test_no_help_page_shows_a_python_type(shop):
    pages = {words: shop.judge(*words, "--help").out for words in every_command(get_command(app))}
    assert {(), ("run",), ("bench", "run")} <= pages.keys()
    assert all("--help" in page for page in pages.values())
    assert [(words, name) for words, page in pages.items() for name in re.findall(r"<(?:list.*|[a-z ]+)>", page)] == []
