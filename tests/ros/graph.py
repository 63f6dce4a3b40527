"""Starts nodes as processes in a private domain, and listens and talks to them with plain rclpy."""

import os
import signal
import subprocess
import sys
import time

import rclpy
from bench_ros.domain import reserve_domain
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.signals import SignalHandlerOptions
from std_srvs.srv import Trigger

PATIENCE = 180
LATCHED = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def values(status):
    return {pair.key: pair.value for pair in status.values}


class Process(subprocess.Popen):
    def __init__(self, command, log, **options):
        self.log = log
        with log.open("w") as stream:
            streams = {"stdin": subprocess.DEVNULL, "stdout": stream, "stderr": stream}
            # A shell's background job ignores SIGINT, and would pass that on.
            super().__init__(
                ["env", "--default-signal=INT", *command], start_new_session=True, **streams, **options
            )

    @property
    def output(self):
        return self.log.read_text()

    def interrupt(self):
        """Ctrl-C, which reaches the whole process group. Returns the exit code."""
        os.killpg(self.pid, signal.SIGINT)
        return self.wait(PATIENCE)


class Graph:
    def __init__(self, folder, echo=True):
        self.folder, self._echo = folder, echo
        self.processes = []
        domain, self._reservation = reserve_domain()
        self.environment = os.environ | {"ROS_DOMAIN_ID": str(domain), "ROS_LOG_DIR": str(folder / "log")}
        self._context = rclpy.Context()
        rclpy.init(
            args=[], context=self._context, domain_id=domain, signal_handler_options=SignalHandlerOptions.NO
        )
        self.node = rclpy.create_node("test", context=self._context, start_parameter_services=False)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for process in self.processes:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
            if self._echo:
                print(
                    f"--- {process.log.stem} exited {process.returncode}\n{process.output}", file=sys.stderr
                )
        self._executor.shutdown()
        self.node.destroy_node()
        self._context.shutdown()
        self._reservation.close()

    def run(self, name, command, environment=None):
        log = self.folder / f"{name}-{len(self.processes)}.txt"
        self.processes.append(Process(command, log, env=environment or self.environment, cwd=self.folder))
        return self.processes[-1]

    def start(self, name, *remappings, **parameters):
        """Start one of our nodes."""
        arguments = [word for rule in remappings for word in ("-r", rule)]
        for key, value in parameters.items():
            arguments += ["-p", f"{key}:={value if isinstance(value, int | float) else repr(str(value))}"]
        program = f"from bench_ros.nodes.{name} import main; main()"
        return self.run(name, [sys.executable, "-c", program, "--ros-args", *arguments])

    def listen(self, message_type, topic, qos=1000):
        """A list that collects the topic's messages whenever the test waits."""
        heard = []
        self.node.create_subscription(message_type, topic, lambda message: heard.append(message), qos)
        return heard

    def statuses(self):
        """The latest status on /diagnostics, by the name after the node's."""
        latest = {}

        def note(message):
            latest.update({status.name.split(": ", 1)[1]: status for status in message.status})

        self.node.create_subscription(DiagnosticArray, "/diagnostics", note, 1000)
        return latest

    def publisher(self, message_type, topic, qos=1000, subscribers=1):
        """A publisher that is connected."""
        publisher = self.node.create_publisher(message_type, topic, qos)
        self.wait(lambda: publisher.get_subscription_count() >= subscribers)
        return publisher

    def interrupt(self, process, driver):
        """Ctrl-C while the driver goes on, so that a slow machine cannot make the stream seem dead."""
        os.killpg(process.pid, signal.SIGINT)
        return self.exit_code(process, driver.step)

    def trigger(self, service):
        client = self.node.create_client(Trigger, service)
        self.wait(client.service_is_ready)
        future = client.call_async(Trigger.Request())
        self.wait(future.done)
        return future.result()

    def wait(self, condition, meanwhile=None, patience=PATIENCE):
        """Handle messages until the condition holds, and return its value."""
        end = time.monotonic() + patience
        while not (value := condition()):
            assert time.monotonic() < end, "timed out"
            crashed = [process for process in self.processes if "Traceback" in process.output]
            assert not crashed, crashed[0].output
            if meanwhile:
                meanwhile()
            self._executor.spin_once(timeout_sec=0.005)
        return value

    def sleep_until(self, condition):
        """Wait without handling messages, and so without taking the processor from what is being timed."""
        self.wait(condition, lambda: time.sleep(0.2))

    def exit_code(self, process, meanwhile=None, patience=PATIENCE):
        self.wait(lambda: process.poll() is not None, meanwhile, patience)
        return process.returncode
