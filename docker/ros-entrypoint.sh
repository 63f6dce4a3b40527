#!/bin/bash
# Runs a command with ROS and bench_ros set up. `exec` passes on its signals and exit code.
set -e
source /opt/ros/jazzy/setup.bash
source /opt/bench_ros/local_setup.bash
exec "$@"
