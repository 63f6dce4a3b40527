"""``bench/findings`` at the simulator: heard from a user's detector, or told of a monitor in the loop."""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus

from bench.core.errors import InputError
from bench.core.findings import Finding, Problem
from bench.core.samples import Samples
from bench.core.yamlfile import parse_yaml
from bench.diagnosis.custom import checked_finding
from bench_ros import topics
from bench_ros.messages import OK, finding_status, shifted, status_array, status_values
from bench_ros.simulation.streams import SimulatedStreams
from bench_ros.simulation.user_nodes import UserNodes
from bench_ros.transport import LATCHED, Inbox

REPEAT_SECONDS = 1.5
"""A finding that is sent again within this time is the same one. Statuses are often repeated at 1 Hz."""
TEXT_KEYS = ("signal", "kind", "evidence", "unit", "link", "advice")
DATA_KEYS = {field.name for field in fields(Finding)} - {"time", "number", *TEXT_KEYS}


class FindingPublisher:
    """Publishes the findings of a monitor that runs inside the simulator, as the diagnosis node would."""

    def __init__(self, streams: SimulatedStreams) -> None:
        self._streams = streams
        self._publisher = streams.node.create_publisher(DiagnosticArray, topics.FINDINGS, LATCHED)
        self._shown: Sequence[Finding] | None = None

    def show(self, findings: Sequence[Finding]) -> None:
        """Publish the episode's findings, if they have changed."""
        if findings != self._shown:
            self._shown, origin = findings, self._streams.origin
            statuses = (finding_status(shifted(each, origin), origin) for each in findings)
            self._publisher.publish(status_array(self._streams.node, statuses))

    def close(self) -> None:
        self._streams.node.destroy_publisher(self._publisher)


class FindingTopic:
    """A user's detector node as a `Monitor`.

    It counts each of the user's findings from the tick at which it arrives, whatever time it claims.

    A message may hold the new findings alone, or repeat the earlier ones before them, as ours do.
    """

    def __init__(self, streams: SimulatedStreams, users: UserNodes, joints: Sequence[str]) -> None:
        self.problems: list[Problem] = []
        self._streams, self._users, self._joints = streams, users, joints
        self._inbox = Inbox(streams.node, DiagnosticArray, topics.FINDINGS)
        self.lack = f"publishes {self._inbox.topic}"

    def connected(self) -> bool:
        return bool(self._inbox.publishers or self._users.processes)

    def begin_episode(self) -> None:
        self._inbox.take()
        self.findings: list[Finding] = []
        self._mentioned: dict[object, float] = {}
        self._listed: list[object] = []

    def end_episode(self) -> None:
        """Silence means "healthy" only from a detector that is there."""
        if not (self._inbox.publishers or self.findings):
            raise self._users.blame(f"has no publisher on {self._inbox.topic}", topics.FINDINGS)

    def feed(self, block: Samples) -> list[Finding]:
        known, now = len(self.findings), float(block.time[-1])
        for message in self._inbox.take():
            claims = [claim for status in message.status if (claim := self._claim(status, now))]
            keys: list[object] = [(frozenset(each.joints), each.signal, each.kind) for each in claims]
            is_longer = len(keys) > len(self._listed) > 0 and keys[: len(self._listed)] == self._listed
            for place, (key, claim) in enumerate(zip(keys, claims, strict=True)):
                is_recent = now - self._mentioned.get(key, -REPEAT_SECONDS) < REPEAT_SECONDS
                if not (is_recent or (is_longer and place < len(self._listed))):
                    self.findings.append(replace(claim, number=len(self.findings)))
                self._mentioned[key] = now
            self._listed = keys
        return self.findings[known:]

    def finish(self) -> list[Finding]:
        return []

    def close(self) -> None:
        self._inbox.close()

    def _claim(self, status: DiagnosticStatus, now: float) -> Finding | None:
        """The finding in a status. One that is OK and names no joints is a sign of life."""
        texts = status_values(status)
        if "joints" not in texts and status.level == OK:
            return None
        try:
            values: dict[str, Any] = {key: texts[key] for key in TEXT_KEYS if key in texts}
            values |= {key: parse_yaml(texts[key], None) for key in DATA_KEYS if texts.get(key)}
            for key in ("onset", "end"):
                if values.get(key) is not None:
                    values[key] = float(values[key]) - self._streams.origin
            if isinstance(names := values.get("joints"), str):
                values["joints"] = [name.strip() for name in names.split(",")]
            return checked_finding({"evidence": status.message} | values, now, self._joints)
        except (InputError, TypeError, ValueError) as error:
            raise self._users.blame(
                f"sent a wrong finding at {now:.3f} s: {error}", topics.FINDINGS
            ) from None
