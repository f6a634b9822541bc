"""The manual's commands run, and its links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.shop import REPOSITORY, Shop

PAGES = [*sorted(REPOSITORY.glob("docs/*.md")), *sorted(REPOSITORY.glob("[ge]*/*/README.md"))]
# A failed gate and an incomplete run are results. Bad usage, a bug or a failed shell command is not.
PRELUDE = 'set -e\njudge() { "$PYTHON" -m judge "$@" || case $? in 1 | 3) ;; *) return 99 ;; esac; }\n'


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def script(page):
    python = [
        f"\"$PYTHON\" - <<'END'\n{code}END\n" for code in blocks(page, "python") if code.startswith("import judge")
    ]
    return "".join([*blocks(page, "sh"), *python])


def name(page):
    return page.relative_to(REPOSITORY).as_posix()


@pytest.fixture(scope="module")
def shared_cache(tmp_path_factory):
    """So that the embedded judge grades the example once, not once for each page."""
    return tmp_path_factory.mktemp("docs") / "cache"


@pytest.mark.model
@pytest.mark.parametrize("page", [page for page in PAGES if script(page)], ids=name)
def test_a_pages_commands_run_in_a_new_project(tmp_path, shared_cache, page):
    project = tmp_path / "project"
    Shop(tmp_path).judge("init", project)
    if shared_cache.exists():
        shutil.copytree(shared_cache, project / ".judge/cache")
    env = os.environ | {"PYTHON": sys.executable}
    done = subprocess.run(["bash", "-c", PRELUDE + script(page)], cwd=project, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]
    if (project / ".judge/cache").exists():
        shutil.copytree(project / ".judge/cache", shared_cache, dirs_exist_ok=True)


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
    assert [path.name for path in Path(REPOSITORY, "docs").glob("*.md") if f"docs/{path.name}" not in readme] == []
