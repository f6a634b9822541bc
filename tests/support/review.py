"""`judge review` as a process of its own, and a plain HTTP client for its site."""

import json
import re
import signal
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from urllib.parse import urlsplit

from tests.support.shop import wait_for


@dataclass
class Answer:
    status: int
    headers: object
    text: str


class Visitor:
    """Keeps cookies as a browser does. A header given as None is left out."""

    def __init__(self, url):
        self.url, self.host = url, urlsplit(url).netloc
        self.cookies, self.name = {}, None

    def send(self, method, path, data=None, **headers):
        cookie = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        origin = f"http://{self.host}" if method == "POST" else None
        headers = {name: value for name, value in ({"Cookie": cookie, "Origin": origin} | headers).items() if value}
        connection = HTTPConnection(self.host, timeout=60)
        connection.request(method, path, None if data is None else json.dumps(data), headers)
        response = connection.getresponse()
        answer = Answer(response.status, response.headers, response.read().decode())
        connection.close()
        self.cookies |= dict(line.split(";")[0].split("=", 1) for line in answer.headers.get_all("Set-Cookie", []))
        return answer

    def get(self, path, **headers):
        return self.send("GET", path, **headers)

    def post(self, path, **data):
        return self.send("POST", path, {"reviewer": self.name} | data)

    def enter(self):
        return self.get("/?" + urlsplit(self.url).query)

    def sign_in(self, name):
        self.name = name
        self.enter()
        assert self.post("/reviewer").status == 204
        return self

    def items(self):
        """Each item's key and page, in the order of the review."""
        keys = dict.fromkeys(re.findall(r'href="/items/(\w+)"', self.get("/").text))
        return {key: self.get(f"/items/{key}").text for key in keys}

    def key_of(self, text):
        return next(key for key, html in self.items().items() if text in html)

    def answer(self, key, value, reason="", view="items", dimension="kind"):
        return self.post(f"/{view}/{key}", dimension=dimension, value=value, reason=reason, seconds=2)


class Review:
    def __init__(self, process):
        self.process, self.outcome = process, None
        self.first_line = process.stdout.readline().strip()
        assert self.first_line, process.stderr.read()
        self.url = json.loads(self.first_line)["url"] if self.first_line.startswith("{") else self.first_line

    def visitor(self, name=None):
        return Visitor(self.url).sign_in(name) if name else Visitor(self.url)

    def stop(self):
        if self.outcome is None:
            self.process.send_signal(signal.SIGINT)
            self.outcome = wait_for(self.process, timeout=30)
        return self.outcome


@contextmanager
def reviewing(shop, *args):
    review = Review(shop.start("review", "--no-browser", *args))
    try:
        yield review
    finally:
        review.stop()


def judged_run(shop, provider, texts, **settings):
    shop.judged_set(provider, texts, judge={"client": "direct"}, **settings)
    return shop.run("--budget", "1")


def saved_labels(shop):
    path = shop.root / "shop/labels.jsonl"
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()] if path.is_file() else []
