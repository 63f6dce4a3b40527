# Runs the ROS nodes on real rclpy and DDS without a ROS installation. The root Makefile includes this.

ROS_VENV := $(VENV)-ros
ROS_PYTHON := PYTHONPATH="$(CURDIR):$(CURDIR)/ros2_ws/src/bench_ros" ros2_ws/isolated $(ROS_VENV)/bin/python
SITE_PACKAGES := import sysconfig; print(sysconfig.get_path("purelib"))

# Only the ROS wheels are installed here. Everything else, NumPy included, comes from the main environment.
$(ROS_VENV)/.installed: ros2_ws/test-requirements.txt $(VENV)/.dev
	$(VENV)/bin/python -m venv --clear $(ROS_VENV)
	$(ROS_VENV)/bin/python -m pip install --quiet --no-compile --requirement $<
	$(ROS_VENV)/bin/python -m pip uninstall --quiet --yes numpy
	echo "import site; site.addsitedir('$$($(VENV)/bin/python -c '$(SITE_PACKAGES)')')" \
		> "$$($(ROS_VENV)/bin/python -c '$(SITE_PACKAGES)')/main_environment.pth"
	touch $@

.PHONY: test-ros bench-ros

test-ros: $(ROS_VENV)/.installed ## Test the ROS nodes as separate processes; ARGS goes to pytest
	$(ROS_PYTHON) -m pytest tests/ros $(ARGS)

bench-ros: $(ROS_VENV)/.installed ## Measure the diagnosis node's loss, latency and memory, and the rate of lock step
	$(ROS_PYTHON) -m benchmarks ros ros_loop
