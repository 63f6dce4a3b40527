#!/bin/bash
# Builds the ROS packages below the working folder, which may be read-only, and launches scenarios with them.
# The arguments are those of scenario.launch.py.
set -e
workspace=$(mktemp -d)
mkdir "$workspace/src"
tar --exclude=./results --exclude=./.git -c . | tar -x -C "$workspace/src"
(cd "$workspace" && colcon build)
# shellcheck source=/dev/null
source "$workspace/install/local_setup.bash"
exec ros2 launch bench_ros scenario.launch.py "$@"
