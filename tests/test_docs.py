"""The manual's commands run, and its links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from typer.main import get_command

from judge.cli.app import app
from tests.support import manual
from tests.support.shop import KEY, REPOSITORY, Shop

MANUAL = sorted(REPOSITORY.glob("docs/**/*.md"))
PAGES = [*MANUAL, *sorted(REPOSITORY.glob("[ge]*/*/README.md"))]
# Their readers have a provider's key. All other pages must work without one.
WITH_A_KEY = {
    "docs/anchors.md",
    "docs/calibrating.md",
    "docs/grading-conversations.md",
    "docs/shipping.md",
    "goldensets/simulated-customer/README.md",
}


def name(page):
    return page.relative_to(REPOSITORY).as_posix()


def marked(page):
    is_embedded = name(page) not in WITH_A_KEY and "budget " in manual.script(page)
    return pytest.param(page, id=name(page), marks=[pytest.mark.model] * is_embedded)


@pytest.fixture(scope="module")
def shared_cache(tmp_path_factory):
    """So that the embedded judge grades the example once, not once for each page."""
    return tmp_path_factory.mktemp("docs") / "cache"


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "project"
    Shop(tmp_path).judge("init", folder)
    git = ["git", "-c", "user.name=reader", "-c", "user.email=reader@example.com", "-c", "commit.gpgsign=false"]
    for args in (["init"], ["add", "rubrics"], ["commit", "--message", "Start"]):
        subprocess.run([*git, *args], cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture
def browser_that_leaves(tmp_path):
    """Ends a review site as soon as it is opened, as its user's Ctrl-C would."""
    path = tmp_path / "browser"
    path.write_text("#!/bin/sh\nkill -INT $PPID\n", encoding="utf-8")
    path.chmod(0o755)
    return path


def use_the_direct_client(settings):
    """Saves litellm's import in every command."""
    settings.write_text(settings.read_text("utf-8").replace("model: auto", "model: auto\n  client: direct"), "utf-8")


@pytest.mark.parametrize("page", [marked(page) for page in PAGES if manual.script(page)])
def test_a_pages_commands_run_in_a_new_project(page, project, shared_cache, provider, browser_that_leaves):
    provider.answer = manual.answer
    home = project / ".judge"
    env = {"PYTHON": sys.executable, "PYTHONPATH": REPOSITORY, "JUDGE_HOME": home, "BROWSER": browser_that_leaves}
    env["AGENT_URL"] = provider.url
    if name(page) in WITH_A_KEY:
        env |= {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": provider.url}
        use_the_direct_client(project / "goldensets/ecommerce-v3/set.yaml")
    elif shared_cache.exists():
        shutil.copytree(shared_cache, home / "cache")

    command = ["bash", "-c", manual.script(page)]
    done = subprocess.run(command, cwd=project, env=os.environ | env, capture_output=True, text=True, timeout=900)

    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    if name(page) in WITH_A_KEY:
        assert provider.seen
    elif (home / "cache").exists():
        shutil.copytree(home / "cache", shared_cache, dirs_exist_ok=True)


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_no_command_stands_in_a_block_that_is_not_run(page):
    unrun = [code for language, code in manual.blocks(page) if language != "sh"]
    assert [line for code in unrun for line in re.findall(r"^ *judge [a-z].*", code, re.M)] == []


def unknown_words(mention):
    command, words = get_command(app), mention.split()[1:]
    while words and hasattr(command, "list_commands") and words[0][0] != "-":
        word = words.pop(0)
        if word not in command.list_commands(None):
            return [word]
        command = command.get_command(None, word)
    flags = {"--help", "--debug", *(flag for option in command.params for flag in option.opts + option.secondary_opts)}
    return [word for word in words if word.startswith("--") and word not in flags]


@pytest.mark.parametrize("page", [REPOSITORY / "README.md", *PAGES], ids=name)
def test_commands_in_the_prose_exist_with_their_flags(page):
    mentions = re.findall(r"`(judge [^`]+)`", page.read_text(encoding="utf-8"))
    assert [mention for mention in mentions if unknown_words(mention)] == []


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [REPOSITORY / "README.md", *PAGES], ids=name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"^```.*?^```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.M | re.S)
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_the_readme_lists_every_page():
    readme = (REPOSITORY / "README.md").read_text(encoding="utf-8")
    assert [name(page) for page in MANUAL if f"({name(page)})" not in readme] == []
