"""One of the user's processes: its start, the end of its output, and an end that leaves nothing behind."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from contextlib import suppress
from pathlib import Path

from bench.core.display import printable
from bench.experiments.motion.ros_settings import NodeCommand

KEPT_LINES = 40
LONGEST_LINE = 1000
"""Characters. A longer line of output is kept as several."""
GRACE_SECONDS = 5
"""A process that is still there this long after SIGINT is killed."""

# A simulator that is killed cannot end the process, or the children that `ros2 run` has started. This shell
# does, once its input closes. It is given only the number of the process group.
_GUARD = f'read _; kill -s INT -- "-$0"; sleep {GRACE_SECONDS}; kill -s KILL -- "-$0"'


class UserProcess:
    """Runs a command in a process group of its own. Raises `OSError` if it cannot be started.

    Attributes:
        nodes: The name and namespace of each ROS node that appeared when it started.
    """

    def __init__(self, command: NodeCommand) -> None:
        self.name = command.text
        self.nodes: list[tuple[str, str]] = []
        self._lines: deque[str] = deque(maxlen=KEPT_LINES)
        self._label, self._listening = _label(command.words), True
        self._process = subprocess.Popen(
            command.words,
            cwd=command.folder,
            env=os.environ | {"PYTHONUNBUFFERED": "1"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            start_new_session=True,
        )
        self._guard = subprocess.Popen(
            ["/bin/sh", "-c", _GUARD, str(self._process.pid)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    @property
    def exit_code(self) -> int | None:
        """None while it runs, and minus the signal's number if one ended it."""
        # It is not reaped before `end`, so that no other process can be given the number of its group.
        ended = os.waitid(os.P_PID, self._process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        return ended and (ended.si_status if ended.si_code == os.CLD_EXITED else -ended.si_status)

    def output(self) -> list[str]:
        """The last lines that it wrote."""
        if self.exit_code is not None:
            self._reader.join(timeout=1)
        return list(self._lines)

    def interrupt(self) -> None:
        """Ask it to end, as Ctrl-C would. What it writes from now on is not part of the run."""
        self._listening = False
        self._signal(signal.SIGINT)

    def end(self, interrupted_at: float) -> None:
        """Wait for it and its children, and kill those that outlast the grace."""
        while time.monotonic() < interrupted_at + GRACE_SECONDS and (
            self.exit_code is None or self._reader.is_alive()
        ):
            time.sleep(0.01)
        self._signal(signal.SIGKILL)
        with self._guard:
            self._guard.kill()
        self._process.wait()

    def _signal(self, number: int) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, number)

    def _read(self) -> None:
        assert self._process.stdout
        with self._process.stdout as pipe:
            while line := pipe.readline(LONGEST_LINE):
                if self._listening:
                    self._lines.append(line := printable(line.rstrip()))
                    sys.stdout.write(f"[{self._label}] {line}\n")
                    sys.stdout.flush()


def _label(words: list[str]) -> str:
    """What marks a process's lines: its script, the executable of ``ros2 run``, or else its program."""
    scripts = [word for word in words if word.endswith(".py")]
    return Path(
        scripts[0] if scripts else words[3] if words[:2] == ["ros2", "run"] and words[3:] else words[0]
    ).name
