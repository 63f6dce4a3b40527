"""Starts ros2_control on the bench's topics. The scenario beside this file runs it."""

from pathlib import Path

import xacro
from launch import LaunchDescription
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

HERE = Path(__file__).resolve().parent
URDF = HERE.parents[3] / "urdf" / "scara.urdf"


def generate_launch_description() -> LaunchDescription:
    urdf = xacro.process_file(HERE / "scara.urdf.xacro", mappings={"urdf": str(URDF)}).toxml()
    description = {"robot_description": ParameterValue(urdf, value_type=str)}
    # The bench publishes robot_description too, but without the ros2_control tag.
    own_description = [("robot_description", "control/robot_description")]
    return LaunchDescription(
        [
            Node(
                package="robot_state_publisher",
                executable="robot_state_publisher",
                parameters=[description],
                remappings=own_description,
            ),
            Node(
                package="controller_manager",
                executable="ros2_control_node",
                parameters=[HERE / "controllers.yaml"],
                remappings=own_description,
            ),
            Node(
                package="controller_manager", executable="spawner", arguments=["joint_trajectory_controller"]
            ),
        ]
    )
