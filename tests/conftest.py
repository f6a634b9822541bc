import ipaddress
import os
import signal
import socket

import pytest
from hypothesis import HealthCheck, settings

from tests.support.browser import browser, page  # noqa: F401
from tests.support.discounts import DiscountProvider
from tests.support.provider import Provider
from tests.support.shop import Shop

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow])
settings.load_profile("seeded")

for name in list(os.environ):
    if name.endswith(("_API_KEY", "_AUTH_TOKEN", "_BASE_URL", "_API_BASE")) or name.startswith(("JUDGE_", "GITHUB_")):
        del os.environ[name]
for name in ("CI", "FORCE_COLOR"):
    os.environ.pop(name, None)
# A shell starts background jobs with Ctrl-C ignored, and the processes that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def loopback_only(request, monkeypatch):
    """A request that slips past a mock must fail, not leave the machine."""
    if request.node.get_closest_marker("model"):
        return
    resolve = socket.getaddrinfo

    def resolve_loopback(host, *args, **kwargs):
        name = host.decode() if isinstance(host, bytes) else host
        if name not in (None, "localhost") and not _is_loopback(name):
            raise OSError(f"a test tried to reach {name}")
        return resolve(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", resolve_loopback)


def _is_loopback(host):
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path)


@pytest.fixture
def provider():
    server = Provider()
    yield server
    server.close()


@pytest.fixture
def discounts():
    server = DiscountProvider()
    yield server
    server.close()
