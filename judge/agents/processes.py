"""Child processes that can be read without blocking, and that never outlive their use."""

import asyncio
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from shutil import which
from typing import cast

from judge.agents.base import AgentFault, TooLarge
from judge.core.display import excerpt
from judge.core.limits import MAX_REPLY_BYTES
from judge.core.secrets import redact
from judge.workers import reaper

_STDERR_BYTES = 64 * 2**10
_PIPE_GRACE_SECONDS = 1.0


class Child(asyncio.SubprocessProtocol):
    """One process, at the head of a process group of its own."""

    def __init__(self, on_exit: Callable[["Child"], None]) -> None:
        self.output = bytearray()
        self.exited = asyncio.Event()
        self._on_exit = on_exit
        self._errors = bytearray()
        self._changed = asyncio.Event()
        self.is_drained = self._killed = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._process = cast(asyncio.SubprocessTransport, transport)
        self._input = cast(asyncio.WriteTransport, self._process.get_pipe_transport(0))
        self.pid = self._process.get_pid()

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        assert isinstance(data, bytes)
        if fd == 2:
            self._errors += data
            del self._errors[:-_STDERR_BYTES]
        elif len(self.output) <= MAX_REPLY_BYTES:
            self.output += data
            self._changed.set()

    def process_exited(self) -> None:
        # What it left running would hold its pipes open. If something escaped the group, we stop waiting for that.
        _kill_group(self.pid)
        asyncio.get_running_loop().call_later(_PIPE_GRACE_SECONDS, self._process.close)
        self.exited.set()
        self._on_exit(self)

    def connection_lost(self, exc: Exception | None) -> None:
        self.is_drained = True
        self._process.close()
        self._changed.set()

    def write(self, data: bytes, *, last: bool = False) -> None:
        self._input.write(data)
        if last:
            self._input.close()

    def close_input(self) -> None:
        self._input.close()

    async def read_line(self) -> bytes | None:
        """None once the process has ended."""
        await self._wait_until(lambda: b"\n" in self.output)
        line, found, self.output = self.output.partition(b"\n")
        return bytes(line) if found else None

    async def read_all(self) -> bytes:
        await self._wait_until(lambda: False)
        return bytes(self.output)

    async def _wait_until(self, enough: Callable[[], bool]) -> None:
        while len(self.output) <= MAX_REPLY_BYTES:
            if enough() or self.is_drained:
                return
            self._changed.clear()
            await self._changed.wait()
        raise TooLarge

    def take_stderr(self) -> str:
        text = self._errors.decode(errors="replace")
        self._errors.clear()
        return text

    @property
    def exit_code(self) -> int | None:
        return self._process.get_returncode()

    @property
    def is_alive(self) -> bool:
        return self.exit_code is None and not self._killed

    def death(self) -> AgentFault:
        """Why the process ended, with the last thing that it said."""
        code, stderr = self.exit_code or 0, self.take_stderr()
        how = f"exited with code {code}" if code >= 0 else f"was killed by signal {-code} ({signal.strsignal(-code)})"
        last_words = _last_words(stderr) if code > 0 else ""
        return AgentFault(f"the agent {how}{': ' if last_words else ''}{last_words}", stderr)

    def kill(self) -> None:
        """With everything that it started."""
        if self.is_alive:
            self._killed = True
            for pid in [*_descendants(self.pid), self.pid]:
                _kill_group(pid)

    def release(self) -> None:
        self._process.close()


class Children:
    """Starts an agent's processes, and sees that all of them end."""

    def __init__(self, folder: Path | None, env: Mapping[str, str]) -> None:
        self._folder, self._env = folder, env
        self._open: list[Child] = []
        self._reaper: subprocess.Popen[bytes] | None = None

    async def spawn(self, arguments: Sequence[str]) -> Child:
        loop = asyncio.get_running_loop()
        starting = asyncio.ensure_future(self._spawn(loop, arguments))
        try:
            return await asyncio.shield(starting)
        except asyncio.CancelledError:
            # Cancelling the start itself would kill the process but not its children.
            with suppress(AgentFault):
                (await starting).kill()
            raise

    async def _spawn(self, loop: asyncio.AbstractEventLoop, arguments: Sequence[str]) -> Child:
        env = {**os.environ, **self._env}
        try:
            self._start_reaper()
            _, child = await loop.subprocess_exec(
                lambda: Child(self._forget), *arguments, cwd=self._folder, env=env, start_new_session=True
            )
        except (OSError, ValueError) as error:
            raise AgentFault(f"{arguments[0]} can't be started: {getattr(error, 'strerror', error)}") from None
        self._open = [*(earlier for earlier in self._open if not earlier.is_drained), child]
        if not child.exited.is_set():
            self._tell_reaper(f"+{child.pid}")
        return child

    def _forget(self, child: Child) -> None:
        self._tell_reaper(f"-{child.pid}")

    def _start_reaper(self) -> None:
        if self._reaper is None and sys.platform != "win32":
            self._reaper = subprocess.Popen(
                [sys.executable, "-I", "-S", reaper.__file__],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                bufsize=0,
                start_new_session=True,
            )

    def _tell_reaper(self, line: str) -> None:
        if self._reaper and self._reaper.stdin:
            with suppress(OSError):
                self._reaper.stdin.write(f"{line}\n".encode())

    async def close(self, grace_seconds: float = 0) -> None:
        """Processes have `grace_seconds` to end by themselves once their input is closed."""
        children, self._open = self._open, []
        try:
            for child in children:
                child.close_input()
            await _wait_for_exit(children, grace_seconds)
        finally:
            for child in children:
                child.kill()
            await _wait_for_exit(children, 5)
            for child in children:
                child.release()
            if self._reaper:
                process, self._reaper = self._reaper, None
                process.communicate()


def find_program(name: str, folder: Path, env: Mapping[str, str]) -> str | None:
    """A name with a slash is a path from `folder`. A bare one is looked for on PATH, and then in `folder`."""
    # Links are not resolved: a virtual environment's python is one, and must be run by its own path.
    local = which(str(folder.absolute() / Path(name).expanduser()))
    found = local if Path(name).name != name else which(name, path=env.get("PATH")) or local
    return str(Path(found).absolute()) if found else None


async def _wait_for_exit(children: list[Child], seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            for child in children:
                await child.exited.wait()


def _last_words(stderr: str) -> str:
    """The line that names the error. Stack frames are indented, and Node.js signs off with its version."""
    lines = [line for line in redact(stderr).splitlines() if line[:1].strip() and not line.startswith("Traceback")]
    naming = [line for line in lines if any(word in line.lower() for word in ("error", "exception", "panic"))]
    return excerpt((naming or lines or [""])[-1], 200)


def _kill_group(pid: int) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True, check=False)
    else:
        with suppress(OSError):
            os.killpg(pid, signal.SIGKILL)


def _descendants(pid: int) -> list[int]:
    """These include children that began a process group of their own."""
    import psutil

    try:
        return [child.pid for child in psutil.Process(pid).children(recursive=True)]
    except psutil.Error:
        return []
