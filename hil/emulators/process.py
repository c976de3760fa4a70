"""Emulator processes that end with this one, however it ends."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from hifrelay.base.errors import ToolError

# Waits for its input to close, which the kernel does even if Python is killed, then ends the emulator.
_GUARD = 'read -r _; kill -s KILL -- "-$0"'


@dataclass(frozen=True)
class Child:
    name: str
    process: "subprocess.Popen[bytes]"
    log: IO[bytes]

    def output(self) -> str:
        return os.pread(self.log.fileno(), os.fstat(self.log.fileno()).st_size, 0).decode(errors="replace")

    def raise_if_failed(self, grace_s: float = 0) -> None:
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(grace_s)
        if status := self.process.poll():
            raise ToolError(f"{self.name} stopped with status {status}: {self.output().strip()[-600:]}")

    def finish(self, timeout_s: float) -> str:
        try:
            self.process.wait(timeout_s)
        except subprocess.TimeoutExpired:
            raise ToolError(f"{self.name} did not finish in {timeout_s:g} s") from None
        self.raise_if_failed()
        return self.output()


@contextmanager
def guarded(
    command: Sequence[str],
    folder: Path,
    pass_fds: Sequence[int] = (),
    environment: Mapping[str, str] | None = None,
) -> Iterator[Child]:
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(
            command,
            cwd=folder,
            env={**os.environ, **(environment or {})},
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            pass_fds=pass_fds,
            start_new_session=True,
        ) as process,
    ):
        guard = None
        try:
            guard = subprocess.Popen(
                ["/bin/sh", "-c", _GUARD, str(process.pid)],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
            yield Child(Path(command[0]).name, process, log)
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
            if guard:
                guard.kill()
                guard.communicate()


@contextmanager
def on_terminal(command_for_fd: Callable[[int], Sequence[str]], folder: Path) -> Iterator[tuple[Child, str]]:
    """Run an emulator on one end of a new pseudo-terminal, and give the path of the other end."""
    import tty

    emulator_fd, host_fd = os.openpty()
    with os.fdopen(emulator_fd, "rb", 0) as emulator_end, os.fdopen(host_fd, "rb", 0):
        tty.setraw(host_fd)
        os.set_blocking(emulator_fd, False)
        path = os.ttyname(host_fd)
        with guarded(command_for_fd(emulator_fd), folder, [emulator_fd]) as child:
            # With only the emulator holding its end, the port fails as soon as the emulator does.
            emulator_end.close()
            yield child, path
