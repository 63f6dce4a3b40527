# Gates merges on the scenarios in scenarios/. Add to .gitlab-ci.yml, and set the CI variable
# BENCH_IMAGE to where you pushed the slim image.
scenarios:
  image:
    name: $BENCH_IMAGE
    entrypoint: [""]
  script:
    - bench run scenarios --out results
  artifacts:
    when: always
    expose_as: Bench reports
    paths: [results/]
    reports:
      junit: results/junit.xml

# Builds the ROS packages in the repository, and runs the scenarios that start their nodes. It runs once the
# CI variable BENCH_ROS_IMAGE names the ROS image.
ros-nodes:
  extends: scenarios
  rules:
    - if: $BENCH_ROS_IMAGE
  image:
    name: $BENCH_ROS_IMAGE
  script:
    - ros-entrypoint test-package scenario:=ros_scenarios out:=results
  artifacts:
    expose_as: Bench reports of the ROS nodes
