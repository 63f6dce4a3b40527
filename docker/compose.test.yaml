# Builds your ROS packages, and runs the scenarios that start their nodes. From the folder that holds both:
#   mkdir -p results
#   docker compose -f PATH/TO/docker/compose.test.yaml run --rm --user "$(id -u):$(id -g)" test
name: arm-testbench-test

services:
  test:
    image: ${BENCH_ROS_IMAGE:-arm-testbench-ros}
    build:
      context: ..
      dockerfile: docker/Dockerfile.ros
    command: [test-package, "scenario:=${SCENARIOS:-scenarios}", "out:=results"]
    # With loopback alone, your controller cannot reach a robot.
    network_mode: none
    volumes:
      - ${PWD}:/work:ro
      - ${PWD}/results:/work/results
