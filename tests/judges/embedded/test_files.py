"""Finding, downloading and checking the models' files, with a small file and a hub on loopback."""

import os
import socket
import subprocess
import sys
import threading
import time
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from judge.core.errors import IncompleteError
from judge.judges.embedded import EmbeddedJudge, files

WEIGHTS = b"weights" * 1000
FILE = files.ModelFile(files.ENTAILMENT, "model.safetensors", len(WEIGHTS), zlib.crc32(WEIGHTS))
LOCATE = f"""
import sys
from judge.core.errors import IncompleteError
from judge.judges.embedded import files
from judge.judges.embedded.files import ModelFile, Repository
files.FILES = ({FILE!r},)
try:
    print(*files.locate(None, show_progress=sys.argv[1] == "True").values())
except IncompleteError as error:
    sys.exit(str(error))
"""


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append((self.command, self.path))
        self.send_response(200)
        self.send_header("ETag", '"abc"')
        self.send_header("X-Repo-Commit", files.ENTAILMENT.revision)
        self.send_header("Content-Length", str(len(WEIGHTS)))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(WEIGHTS)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def locate(tmp_path):
    def start(port, show_progress=False):
        env = {name: value for name, value in os.environ.items() if not name.upper().startswith("HF_")}
        env |= {"HF_HOME": str(tmp_path), "HF_ENDPOINT": f"http://127.0.0.1:{port}", "NO_PROXY": "127.0.0.1"}
        command = [sys.executable, "-c", LOCATE, str(show_progress)]
        return subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    return start


def test_two_processes_download_the_pinned_revision_once_and_a_third_asks_nothing(hub, locate):
    (path, noise), (other, _) = [each.communicate() for each in (locate(hub.server_port), locate(hub.server_port))]
    assert (path, noise) == (other, "")
    pinned = f"/{files.ENTAILMENT.name}/resolve/{files.ENTAILMENT.revision}/model.safetensors"
    assert [request for request in hub.requests if request != ("HEAD", pinned)] == [("GET", pinned)]
    hub.requests.clear()
    assert (locate(hub.server_port).communicate()[0], hub.requests) == (path, [])


def test_progress_goes_to_standard_error_and_a_damaged_download_is_named(hub, locate):
    out, err = locate(hub.server_port, show_progress=True).communicate()
    assert "Downloading" in err
    with open(out.strip(), "r+b") as weights:  # noqa: PTH123
        weights.write(b"W")
    assert "is damaged or of another revision. Delete it" in locate(hub.server_port).communicate()[1]


def test_with_no_network_and_no_model_it_soon_says_what_to_do(locate):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        started = time.monotonic()
        _, err = locate(silent.getsockname()[1]).communicate()
    assert "Run once with a network" in err
    assert "JUDGE_MODEL_DIR" in err
    assert "Traceback" not in err
    assert time.monotonic() - started < 20


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "FILES", (FILE,))
    path = tmp_path / files.ENTAILMENT.name.split("/")[1] / "model.safetensors"
    path.parent.mkdir()
    path.write_bytes(WEIGHTS)
    return tmp_path


def test_a_named_folder_is_read_and_never_written_to(folder, monkeypatch):
    before = sorted(folder.rglob("*"))
    monkeypatch.setenv("JUDGE_MODEL_DIR", str(folder))
    assert files.locate(None, show_progress=False)[FILE].read_bytes() == WEIGHTS
    assert sorted(folder.rglob("*")) == before


def test_the_setting_wins_over_the_variable_and_an_empty_folder_says_how_to_fill_it(folder, monkeypatch):
    monkeypatch.setenv("JUDGE_MODEL_DIR", str(folder))
    with pytest.raises(IncompleteError, match=rf"hf download {files.ENTAILMENT.name} .* --local-dir .*elsewhere"):
        EmbeddedJudge(folder / "elsewhere").load()


@pytest.mark.parametrize("damaged", [WEIGHTS[:-1], WEIGHTS[:-1] + b"?"])
def test_a_cut_or_altered_file_is_refused(folder, damaged):
    next(folder.rglob("*.safetensors")).write_bytes(damaged)
    with pytest.raises(IncompleteError, match="is damaged"):
        EmbeddedJudge(folder).load()


def test_language_is_judged_without_the_models(tmp_path, subject):
    [verdict] = EmbeddedJudge(tmp_path).judge([("language", subject("It ships on Monday.", "Where is my order?"))])
    assert verdict.verdict == "pass"
