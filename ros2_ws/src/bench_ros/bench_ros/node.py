"""The base of every node: settings, one polling loop on the wall clock, and an exit code.

rclpy's executor costs many times more for each message than taking the message does, and its timers stand
still when ``/clock`` does. So a node drains its inboxes itself, and the executor only answers services.
"""

import signal
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType
from typing import Any, NoReturn, TypeVar

import rclpy
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.client import Client
from rclpy.exceptions import InvalidTopicNameException
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from rclpy.validate_topic_name import validate_topic_name

from bench.core.errors import BenchError, InputError, RunError

T = TypeVar("T", str, int, float, bool)

POLL_SECONDS = 0.0005
SERVICE_SECONDS = 0.01
INTERRUPTED = 130


class NodeTimeout(RunError):
    """Another node did not answer in time."""


class NodeFailure(BenchError):
    """A user's node has crashed, hung, stayed silent or sent nonsense. Its scenario fails."""

    exit_code = 1


class Interval:
    """Says when a period of wall time has passed."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._next = 0.0

    def due(self) -> bool:
        """True at first, and then once a period."""
        if (now := time.monotonic()) < self._next:
            return False
        self._next = now + self._seconds
        return True

    def hasten(self) -> None:
        """Be due at once."""
        self._next = 0.0


class _Stop:
    """Turns SIGINT and SIGTERM into one `KeyboardInterrupt`, raised where no message is half handled."""

    def __init__(self) -> None:
        self._asked = self._raised = self._at_once = False

    def ask(self, number: int, frame: FrameType | None) -> None:
        self._asked = True
        if self._at_once:
            self.check()

    def check(self) -> None:
        # Ctrl-C can arrive twice, from the terminal and from the launch; the second must spare the report.
        if self._asked and not self._raised:
            self._raised = True
            raise KeyboardInterrupt

    @contextmanager
    def allowed(self, at_once: bool) -> Iterator[None]:
        before, self._at_once = self._at_once, at_once
        try:
            self.check()
            yield
        finally:
            self._at_once = before


_stop = _Stop()
interruptible = _stop.allowed
"""``with interruptible(True):`` lets a signal end a long computation; ``False`` defers it again."""


class BenchNode(Node):
    """A node that does its `work`.

    Attributes:
        pollers: What it calls, in this order, whenever it waits.
        poll_seconds: How often `run_for` calls them.
    """

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._service_executor = SingleThreadedExecutor()
        self._service_executor.add_node(self)
        self._serving = Interval(SERVICE_SECONDS)
        self.pollers: list[Callable[[], object]] = []
        self.poll_seconds = POLL_SECONDS

    def work(self) -> int:
        """Do the node's job, and return its exit code."""
        self.run_for(0)
        return 0

    def poll(self) -> None:
        """Handle whatever has arrived."""
        for poller in self.pollers:
            poller()

    def setting(self, name: str, default: T, description: str, writable: bool = False) -> T:
        """Declare a parameter and read it. ``5`` serves for 5.0, and so does the text ``"5"``."""
        descriptor = ParameterDescriptor(description=description, dynamic_typing=True, read_only=not writable)
        value = self.declare_parameter(name, default, descriptor).value
        if isinstance(default, str):
            return str(value)
        try:
            converted = (
                {"true": True, "false": False}[str(value).lower()]
                if isinstance(default, bool)
                else type(default)(str(value))
            )
        except (KeyError, ValueError):
            converted = None
        if converted is None or not converted >= 0:
            expected = {bool: "true or false", int: "a whole number from 0", float: "a number from 0"}
            raise InputError(f"expected {expected[type(default)]}, not {value!r}", key=(name,))
        return converted

    def path_setting(self, name: str, description: str, writable: bool = False) -> Path | None:
        """Declare a parameter that names a file or folder. No shell expands the ``~`` of ``name:=~/x``."""
        text = self.setting(name, "", description, writable)
        return Path(text).expanduser() if text else None

    def seed_setting(self) -> dict[str, Any]:
        """Declare ``seed``, and return it as overrides for a scenario, which checks it."""
        text = self.setting("seed", "", "Replaces the scenario's seed")
        return {"seed": int(text) if text.isdecimal() else text} if text else {}

    def resolve(self, topic: str) -> str:
        """A topic's full name, after the namespace and remappings."""
        try:
            validate_topic_name(topic)
        except InvalidTopicNameException as error:
            raise InputError(" ".join(str(error).split())) from None
        return self.resolve_topic_name(topic)

    def spin_step(self, rest: float = POLL_SECONDS) -> None:
        """Poll, answer services, and sleep for what is left of ``rest`` seconds."""
        wake = time.monotonic() + rest
        _stop.check()
        self.poll()
        if self._serving.due():
            self.serve()
        if (left := wake - time.monotonic()) > 0:
            time.sleep(left)

    def serve(self) -> None:
        """Answer a service now, if a request is waiting."""
        self._service_executor.spin_once(timeout_sec=0)

    def pause(self, seconds: float) -> None:
        """Keep the loop turning for this long."""
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            self.spin_step(rest=4 * POLL_SECONDS)

    def call(self, client: Client, request: object, timeout: float = float("inf")) -> Any:
        """A service's response."""
        service = f"the service {self.resolve_service_name(client.srv_name)}"
        self.wait_for(service, client.service_is_ready, timeout)
        future = client.call_async(request)
        self.wait_for(f"an answer from {service}", future.done, timeout)
        return future.result()

    def run_for(self, seconds: float) -> None:
        """Keep polling until the time is up (never, if it is 0) or the node is told to stop."""
        end = time.monotonic() + (seconds or float("inf"))
        try:
            while time.monotonic() < end:
                self.spin_step(self.poll_seconds)
        except KeyboardInterrupt:
            self.poll()

    def wait_for(self, what: str, condition: Callable[[], object], timeout: float = float("inf")) -> None:
        """Keep polling until the condition holds, or raise `NodeTimeout` after ``timeout`` seconds."""
        end = time.monotonic() + timeout
        while not condition():
            if time.monotonic() > end:
                raise NodeTimeout(f"waited {timeout:g} s for {what}")
            self.spin_step()


def run(node_class: Callable[[], BenchNode]) -> NoReturn:
    """Run a node as a program, with the exit codes of the ``bench`` command."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _stop.ask)
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        code = node_class().work()
    except KeyboardInterrupt:
        code = INTERRUPTED
    except BenchError as error:
        print(f"error: {error}".replace("with --force", "with force:=true"), file=sys.stderr)
        code = error.exit_code
    except Exception:
        # Python's own exit code for a crash is 1, which here means that a fault was found.
        traceback.print_exc()
        code = BenchError.exit_code
    rclpy.try_shutdown()
    # Python restores the default handlers as it exits, and a late signal would then replace the exit code.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    sys.exit(code)
