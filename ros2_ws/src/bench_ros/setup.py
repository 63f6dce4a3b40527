from setuptools import find_packages, setup

NODES = ("diagnosis", "evaluation", "ik", "injector", "simulator")

setup(
    name="bench_ros",
    version="0.2.0",
    license="Apache-2.0",
    packages=find_packages(),
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/bench_ros"]),
        ("share/bench_ros", ["package.xml"]),
        ("share/bench_ros/config", ["config/arm.rviz"]),
        ("share/bench_ros/launch", ["launch/hardware.launch.py", "launch/scenario.launch.py"]),
    ],
    entry_points={
        "console_scripts": [
            *(f"{name} = bench_ros.nodes.{name}:main" for name in NODES),
            "describe = bench_ros.describe:main",
        ]
    },
)
