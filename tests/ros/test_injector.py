import pytest
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import WrenchStamped
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from tests.ros.driver import header
from tests.ros.graph import LATCHED, values


def test_faults_come_and_go_on_the_copy_alone(graph, model):
    copies = graph.listen(JointState, "bench/faulty/joint_states")
    originals = graph.listen(JointState, "joint_states")
    truth = graph.listen(DiagnosticArray, "bench/truth/events", LATCHED)
    node = graph.start("injector", model=model, subscribers=1)
    joints = graph.publisher(JointState, "joint_states", subscribers=2)
    requests = graph.publisher(String, "bench/inject")
    stamps = iter(range(100, 10**6))

    def send():
        names = ["finger", "lift", "elbow"]
        joints.publish(JointState(header=header(next(stamps) / 100), name=names, position=[7.0, 0.125, 1.0]))

    def until_copied(position):
        graph.wait(lambda: copies and list(copies[-1].position) == position, send)

    until_copied([7, 0.125, 1])
    for spec in ("{kind: bais}", "{kind: payload, size: 1}", "{kind: bias, joints: [elbow], size: 0.5}"):
        requests.publish(String(data=spec))
    until_copied([7, 0.125, 1.5])
    requests.publish(String(data=""))
    until_copied([7, 0.125, 1])
    graph.wait(lambda: truth and truth[-1].status and values(truth[-1].status[0])["end"] != "null")
    (event,) = map(values, truth[-1].status)
    assert (event["kind"], event["joints"]) == ("bias", '["elbow"]')
    assert {tuple(message.position) for message in originals} == {(7, 0.125, 1)}
    assert (list(copies[-1].name), list(copies[-1].velocity)) == (["finger", "lift", "elbow"], [])
    assert "did you mean 'bias'" in node.output
    assert "only a simulation" in node.output


def test_a_wrench_fault_has_the_sign_and_the_scale_of_the_profile(graph):
    (graph.folder / "arm.yaml").write_text("{joints: [a], wrench: {sign: -1}, scale: {wrench: 0.5}}")
    copies = graph.listen(WrenchStamped, "bench/faulty/wrench")
    graph.start("injector", profile="arm.yaml", fault="{kind: bias, signal: wrench, axes: [fz], size: 2}")
    joints, wrench = graph.publisher(JointState, "joint_states"), graph.publisher(WrenchStamped, "wrench")

    def send():
        joints.publish(JointState(header=header(5), name=["a"], position=[0.0]))
        wrench.publish(WrenchStamped(header=header(5)))

    assert graph.wait(lambda: copies and copies[-1].wrench.force.z, send) == -4


@pytest.mark.parametrize(
    ("remappings", "parameters", "cause"),
    [
        ([], {"joint_states": "/bench/faulty/joint_states"}, "a topic that it reads"),
        (["bench/faulty/joint_states:=joint_states"], {}, "a topic that it reads"),
        ([], {"fault": "{kind: bias, joints: [elbo], size: 1}"}, "did you mean 'elbow'"),
    ],
)
def test_it_refuses(graph, model, remappings, parameters, cause):
    node = graph.start("injector", *remappings, model=model, **parameters)
    assert graph.exit_code(node) == 2
    assert cause in node.output
