from setuptools import setup

NODES = ("controller", "detector", "supervisor", "trajectory_client")

setup(
    name="bench_example",
    version="0.2.0",
    license="Apache-2.0",
    packages=["bench_example"],
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/bench_example"]),
        ("share/bench_example", ["package.xml"]),
    ],
    entry_points={"console_scripts": [f"{name} = bench_example.{name}:main" for name in NODES]},
)
