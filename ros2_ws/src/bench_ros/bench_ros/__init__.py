"""ROS 2 nodes that convert messages and call `bench`. Launch files import this, and may not have `bench`."""
