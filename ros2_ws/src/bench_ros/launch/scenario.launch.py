"""Run a scenario over ROS: simulator, diagnosis and evaluation. Exits 0 only if it passes."""

from bench_ros.launching import BOOLEAN, FORCE, choose_domain, is_set, node, supervised, viewer
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument as Argument
from launch.actions import OpaqueFunction

PACE_DEFAULTS = {"realtime": "false", "subscribers": "0"}
"""The arguments that can change a result, and so belong in the command that a report gives."""


def nodes(context: LaunchContext) -> list[Action]:
    given = context.launch_configurations
    realtime, gui, rviz = (is_set(context, name) for name in ("realtime", "gui", "rviz"))
    shared = {"scenario": given["scenario"], "seed": given["seed"], "gui": gui}
    evaluation = shared | {"out": given["out"], "timeout": given["timeout"], "force": given["force"]}
    evaluation["launched_with"] = " ".join(
        f"{name}:={given[name]}" for name, default in PACE_DEFAULTS.items() if given[name] != default
    )
    simulator = shared | {"conducted": True, "realtime": realtime or gui, "subscribers": given["subscribers"]}
    return [
        *choose_domain(context, watched=realtime or rviz or given["subscribers"] != "0"),
        *supervised(
            node(context, "evaluation", evaluation),
            [
                node(context, "simulator", simulator),
                node(context, "diagnosis", {"conducted": True}),
            ],
            must_finish=True,
        ),
        *(viewer(context, ["--scenario", given["scenario"]], "joint_states") if rviz else []),
    ]


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            Argument("scenario", description="A scenario file, a folder of them, or a built-in name"),
            Argument("out", default_value="results", description="The folder for the reports"),
            Argument("force", default_value="false", choices=BOOLEAN, description=FORCE),
            Argument("seed", default_value="", description="Replaces the scenario's seed"),
            Argument(
                "realtime", default_value="false", choices=BOOLEAN, description="Keep to the wall clock"
            ),
            Argument("gui", default_value="false", choices=BOOLEAN, description="Show PyBullet's window"),
            Argument("rviz", default_value="false", choices=BOOLEAN, description="Show the arm in RViz"),
            Argument("domain", default_value="", description="The ROS domain to run in, even with `nodes`"),
            Argument("namespace", default_value="", description="The namespace of every node"),
            Argument(
                "subscribers", default_value="0", description="Wait for so many of your own on joint_states"
            ),
            Argument(
                "timeout", default_value="60", description="Give up on a silent node after so many seconds"
            ),
            OpaqueFunction(function=nodes),
        ]
    )
