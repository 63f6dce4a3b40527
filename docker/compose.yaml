# Watches a real arm's topics. It only listens. From the folder that holds arm.model:
#   mkdir -p results
#   MODEL=arm.model docker compose -f PATH/TO/docker/compose.yaml up
name: arm-testbench

services:
  diagnosis:
    image: arm-testbench-ros
    build:
      context: ..
      dockerfile: docker/Dockerfile.ros
    command: [ros2, launch, bench_ros, hardware.launch.py, "model:=${MODEL:?name the model file}", "out:=results"]
    # DDS finds the driver on the host's network, and then talks to it through shared memory, which only
    # the driver's user can open. Without all three, topics are listed but silent.
    network_mode: host
    ipc: host
    user: ${DRIVER_USER:-1000:1000}
    environment:
      ROS_DOMAIN_ID: ${ROS_DOMAIN_ID:-0}
      # Set SUBNET if the driver runs on another computer.
      ROS_AUTOMATIC_DISCOVERY_RANGE: ${ROS_AUTOMATIC_DISCOVERY_RANGE:-LOCALHOST}
    volumes:
      - ${PWD}:/work:ro
      - ${PWD}/results:/work/results
    # The report is written on the way out.
    stop_grace_period: 45s
