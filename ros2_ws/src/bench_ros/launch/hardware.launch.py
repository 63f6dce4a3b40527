"""Watch a real arm's topics until Ctrl-C. Nothing here commands the arm or publishes on its topics."""

from pathlib import Path

from bench_ros import topics
from bench_ros.launching import BOOLEAN, FORCE, is_set, node, supervised, viewer
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument as Argument
from launch.actions import OpaqueFunction
from launch_ros.actions import SetParameter


def nodes(context: LaunchContext) -> list[Action]:
    given = context.launch_configurations

    def chosen(*names: str) -> dict[str, str]:
        return {name: given[name] for name in names}

    arm = chosen("profile", "model", "joint_states", "wrench")
    # A model that is yet to be learnt is of no use to the other nodes.
    known = arm | {"model": ""} if given["learn"] else arm
    diagnosis = arm | chosen("learn", "recogniser", "stroke", "recovery")
    verdict = chosen("out", "force", "duration")
    if given["fault"]:
        copies = {"joint_states": topics.FAULTY_JOINT_STATES, "wrench": topics.FAULTY_WRENCH}
        plots = {"conducted": True, "out": given["out"] and str(Path(given["out"], "diagnosis"))}
        judge = node(context, "evaluation", known | copies | verdict | chosen("fault") | {"score": True})
        helpers = [
            node(context, "diagnosis", diagnosis | copies | plots | chosen("force")),
            node(context, "injector", known | chosen("fault") | {"subscribers": 2}),
        ]
    else:
        judge, helpers = node(context, "diagnosis", diagnosis | verdict), [node(context, "evaluation", known)]
    source = ["--profile", known["profile"], "--model", known["model"]]
    return [
        SetParameter("use_sim_time", is_set(context, "use_sim_time")),
        *supervised(judge, helpers, must_finish=False),
        *(
            viewer(context, source, given["joint_states"] or topics.JOINT_STATES)
            if is_set(context, "rviz")
            else []
        ),
    ]


def generate_launch_description() -> LaunchDescription:
    optional = {
        "model": "A model file from `bench calibrate`; with learn, where to save one",
        "profile": "A profile file, 'ur' or 'franka'. Default: the model's",
        "joint_states": "The JointState topic. Default: the profile's",
        "wrench": "The WrenchStamped topic. Default: the profile's",
        "learn": "Learn the model from so many seconds of healthy motion first",
        "fault": "A fault as inline YAML, to add to a copy of the topics and score the monitor on",
        "out": "The folder for the report, which is written at the end",
        "duration": "End after so many seconds, without waiting for Ctrl-C",
        "recogniser": "A model file from `bench train`, to label picks with",
        "stroke": "How picks are found, as inline YAML",
        "recovery": "What to advise after a failed pick, as inline YAML",
        "namespace": "The namespace of every node",
    }
    return LaunchDescription(
        [
            *(Argument(name, default_value="", description=text) for name, text in optional.items()),
            Argument("use_sim_time", default_value="false", choices=BOOLEAN, description="Stamp by /clock"),
            Argument("force", default_value="false", choices=BOOLEAN, description=FORCE),
            Argument("rviz", default_value="false", choices=BOOLEAN, description="Show the arm in RViz"),
            OpaqueFunction(function=nodes),
        ]
    )
