"""The diagnosis node under load, beside a plain rclpy subscriber. Run it by ``make bench-ros``."""

import json
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
from bench_ros.messages import joint_messages, stamp_at
from bench_ros.transport import BEST_EFFORT
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.publisher import Publisher
from rclpy.qos import QoSProfile
from rclpy.serialization import serialize_message
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from bench.core.samples import Samples
from bench.diagnosis.calibration import calibrate
from bench.experiments.motion import MotionSetup
from bench.experiments.motion.episode import Stage
from bench.faults import Injector, parse_fault
from benchmarks.harness import Measure, Row
from tests.ros.graph import Graph, values

RATE = 1000
EPOCH = 1_700_000_000
FAULT_PERIOD = 0.47
SOAK_SECONDS = 15
TRIAL_SECONDS = 1.0
HIGHEST_RATE = 96_000
CATCH_UP_SECONDS = 0.07
"""A subscriber that needs longer than this after a trial has only been filling its queue."""

PLAIN = """
import rclpy
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger
from bench_ros.transport import BEST_EFFORT

rclpy.init()
node, heard = rclpy.create_node("plain"), [0]

def count(message):
    heard[0] += 1

def tell(request, response):
    response.message, heard[0] = str(heard[0]), 0
    return response

node.create_subscription(JointState, "joint_states", count, BEST_EFFORT)
node.create_service(Trigger, "count", tell)
rclpy.spin(node)
"""


@dataclass(frozen=True)
class Soak:
    """What a stream at 1 kHz did to the node.

    Attributes:
        kinds: Those of the findings, as they were first published.
        latencies: From sending each finding's deciding sample to the finding's publication, in seconds.
        megabytes: The node's resident memory after a tenth of the stream, and at its end.
    """

    sent: int
    received: int
    kinds: Sequence[str]
    latencies: Sequence[float]
    megabytes: tuple[float, float]


def prepare(folder: Path) -> tuple[Path, Stage]:
    """A model of the six-joint PUMA at 1 kHz, and what simulates runs that it has not seen."""
    stage = MotionSetup(robot="puma560", rate=RATE, sensors={"wrench": None}).stage(seed=1)
    path = folder / "puma.model"
    calibrate([stage.simulate(-index, 25) for index in range(1, 5)], stage.rig.robot).save(path)
    return path, stage


def with_steps(stage: Stage, seconds: float) -> Samples:
    """A run with a 2 mrad step on one joint after another."""
    healthy, starts = stage.simulate(0, seconds), np.arange(1.0, seconds - 0.1, FAULT_PERIOD)
    step = "{{kind: bias, joints: [{}], size: 2e-3, start: {}}}"
    faults = [parse_fault(step.format(healthy.joints[i % 6], start)) for i, start in enumerate(starts)]
    return Injector(faults, healthy.joints).apply(healthy)


def with_pushes(stage: Stage, seconds: float) -> Samples:
    """A run in which the tool is pushed with 60 N for 0.2 s, once a second."""
    push = "{{kind: push, axes: [x], size: 60, start: {}, end: {}}}"
    starts = np.arange(1.0, seconds - 0.5)
    return stage.simulate(0, seconds, [parse_fault(push.format(start, start + 0.2)) for start in starts])


def serialised(samples: Samples) -> list[bytes]:
    """Messages that cost the sender as little as can be."""
    stamps = (stamp_at(moment, EPOCH) for moment in samples.time.tolist())
    return [serialize_message(message) for message in joint_messages(samples, stamps)]


def send(publisher: Publisher, messages: Sequence[bytes], rate: float) -> list[float]:
    """Publish at a steady rate, and return the wall time at which each message was sent."""
    began, sent = time.time(), []
    for index, message in enumerate(messages):
        if (early := began + index / rate - time.time()) > 0:
            time.sleep(early)
        sent.append(time.time())
        publisher.publish(message)
    return sent


def connected(graph: Graph, qos: QoSProfile = BEST_EFFORT) -> Publisher:
    """A publisher whose messages the diagnosis node is known to hear."""
    publisher = graph.publisher(JointState, "joint_states", qos)
    statuses = graph.statuses()
    graph.wait(
        lambda: "stream" in statuses and int(values(statuses["stream"])["received"]),
        lambda: publisher.publish(JointState(name=["gripper"], position=[0.0])),
    )
    return publisher


def soak(graph: Graph, model: Path, samples: Samples, qos: QoSProfile = BEST_EFFORT) -> Soak:
    """Stream in real time."""
    messages = serialised(samples)
    published: dict[float, tuple[float, str]] = {}

    def note(message: DiagnosticArray, info: dict) -> None:
        for finding in map(values, message.status):
            published.setdefault(float(finding["time"]), (info["source_timestamp"] / 1e9, finding["kind"]))

    graph.node.create_subscription(DiagnosticArray, "bench/findings", note, 2000)
    process = graph.start("diagnosis", model=model)
    publisher, statuses, memory = (
        connected(graph, qos),
        graph.statuses(),
        psutil.Process(process.pid).memory_info,
    )

    def received() -> int:
        """The count in the first status that says that the stream has fallen silent."""
        statuses.clear()
        graph.wait(lambda: "stream" in statuses and "no messages" in statuses["stream"].message)
        return int(values(statuses["stream"])["received"])

    before, tenth = received(), len(messages) // 10
    sent = send(publisher, messages[:tenth], RATE)
    early = memory().rss / 1e6
    sent += send(publisher, messages[tenth:], RATE)
    late = memory().rss / 1e6
    graph.wait(lambda: received() > before + tenth)
    latencies = [moment - sent[round((stamp - EPOCH) * RATE)] for stamp, (moment, _) in published.items()]
    kinds = [kind for _, kind in published.values()]
    return Soak(len(sent), received() - before, kinds, latencies, (early, late))


def highest_rate(keeps_up: Callable[[int], bool], most: int) -> int:
    """Double the rate until messages are lost, and then close in on the limit."""
    low, high = 0, 8 * RATE
    while keeps_up(high):
        if high == most:
            return most
        low, high = high, min(2 * high, most)
    for _ in range(3):
        middle = (low + high) // 2
        low, high = (middle, high) if keeps_up(middle) else (low, middle)
    return low


def trial(publisher: Publisher, messages: Sequence[bytes], rate: int) -> int | None:
    """Send, and let the subscriber catch up. Returns the count, or None if the sender fell behind."""
    sent = send(publisher, messages[: round(rate * TRIAL_SECONDS)], rate)
    time.sleep(CATCH_UP_SECONDS)
    return len(sent) if sent[-1] - sent[0] < 1.02 * TRIAL_SECONDS else None


def our_rate(graph: Graph, model: Path, messages: Sequence[bytes]) -> int:
    graph.start("diagnosis", model=model)
    publisher = connected(graph)
    progress = graph.listen(String, "bench/progress", 1)
    problems = graph.listen(DiagnosticArray, "bench/problems", 1)

    def keeps_up(rate: int) -> bool:
        time.sleep(0.5)  # for the last trial's backlog
        graph.trigger("bench/reset")
        count = trial(publisher, messages, rate)
        progress.clear()
        reached = json.loads(graph.wait(lambda: progress)[0].data)["stamp"]
        problems.clear()
        graph.trigger("bench/finish")
        lossless = not graph.wait(lambda: problems)[-1].status
        return count is not None and lossless and round((reached - EPOCH) * RATE) == count - 1

    return highest_rate(keeps_up, int(len(messages) / TRIAL_SECONDS))


def plain_rate(graph: Graph, messages: Sequence[bytes]) -> int:
    graph.run("plain", [sys.executable, "-c", PLAIN])
    publisher = graph.publisher(JointState, "joint_states", BEST_EFFORT)

    def keeps_up(rate: int) -> bool:
        while int(graph.trigger("count").message):
            time.sleep(0.2)  # for the last trial's backlog
        return trial(publisher, messages, rate) == int(graph.trigger("count").message)

    return highest_rate(keeps_up, int(len(messages) / TRIAL_SECONDS))


def rows() -> Iterator[Row]:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        model, stage = prepare(folder)
        for what, faulty in (("an encoder's step", with_steps), ("a contact", with_pushes)):
            with Graph(folder, echo=False) as graph:
                run = soak(graph, model, faulty(stage, SOAK_SECONDS))
            stream = f"six joints at 1 kHz for {SOAK_SECONDS} s: {run.sent - run.received} lost"
            yield Row(
                f"Deciding sample to finding of {what}, the longest of {len(run.latencies)}",
                "ROS",
                f"{stream}, memory grew {run.megabytes[1] - run.megabytes[0]:.1f} MB",
                Measure(max(run.latencies), run.megabytes[1]),
                goal="under 5 ms",
            )
        messages = serialised(stage.simulate(0, HIGHEST_RATE * TRIAL_SECONDS / RATE))
        with Graph(folder, echo=False) as graph:
            ours = our_rate(graph, model, messages)
        with Graph(folder, echo=False) as graph:
            theirs = plain_rate(graph, messages)
        yield Row(
            "Diagnosis node, a message at the highest loss-free rate",
            "ROS",
            f"six joints, best effort: {ours / 1000:.1f} kHz",
            Measure(1 / ours),
            f"rclpy subscriber that only counts: {theirs / 1000:.1f} kHz",
            Measure(1 / theirs),
            "2×",
        )
