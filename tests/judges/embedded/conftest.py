import pytest

from judge.core.reply import Action
from judge.core.subject import Evidence, Subject
from judge.judges.embedded import EmbeddedJudge


@pytest.fixture(scope="session")
def embedded():
    return EmbeddedJudge()


@pytest.fixture
def subject():
    def build(reply, message="Can you help?", evidence=None, actions=(), **parts):
        documents = (Evidence("doc", evidence),) if evidence else ()
        return Subject(message, reply, evidence=documents, actions=tuple(Action(**each) for each in actions), **parts)

    return build


@pytest.fixture
def ask(embedded, subject):
    return lambda dimension, *args, **parts: embedded.judge([(dimension, subject(*args, **parts))])[0]
