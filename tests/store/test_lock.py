import errno
import fcntl

import pytest

from judge.core.errors import InputError
from judge.store.lock import exclusive


def no_flock(*_):
    raise OSError(errno.ENOSYS, "Function not implemented")


@pytest.mark.filterwarnings("ignore:.*flock")
@pytest.mark.parametrize("flock", [fcntl.flock, no_flock])
def test_a_run_has_one_writer_at_a_time(tmp_path, monkeypatch, flock):
    monkeypatch.setattr(fcntl, "flock", flock)
    for _ in range(2):
        with exclusive(tmp_path), pytest.raises(InputError, match="still going"), exclusive(tmp_path):
            pass
