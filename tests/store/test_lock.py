import errno
import fcntl

import pytest

from judge.store.lines import locked


def no_flock(*_):
    raise OSError(errno.ENOSYS, "Function not implemented")


def refuse():
    raise BlockingIOError


@pytest.mark.filterwarnings("ignore:.*flock")
@pytest.mark.parametrize("flock", [fcntl.flock, no_flock])
def test_a_lock_has_one_holder_at_a_time(tmp_path, monkeypatch, flock):
    monkeypatch.setattr(fcntl, "flock", flock)
    for _ in range(2):
        with locked(tmp_path / ".lock", refuse), pytest.raises(BlockingIOError), locked(tmp_path / ".lock", refuse):
            pass
