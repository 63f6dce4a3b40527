# The `bench` command, headless. From the repository's root:
#   docker build -f docker/Dockerfile -t arm-testbench .
# Debian 12 has Python 3.11, the last for which PyBullet has wheels.
ARG BASE=docker.io/library/debian:12-slim

FROM ${BASE} AS runtime
# Pinocchio's wheel links to the system's OpenMP.
RUN apt-get update \
    && apt-get install -y --no-install-recommends libgomp1 python3 \
    && rm -rf /var/lib/apt/lists/*

FROM runtime AS build
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates python3-venv \
    && rm -rf /var/lib/apt/lists/*
WORKDIR /source
COPY constraints.txt pyproject.toml README.md LICENSE arm_testbench_pytest.py ./
COPY bench bench
COPY urdf urdf
COPY scenarios scenarios
RUN python3 -m venv /opt/bench \
    && /opt/bench/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM runtime
RUN useradd --uid 1000 bench \
    && install -d -o bench -g bench /work /work/results
COPY --from=build /opt/bench /opt/bench
# Caches go under HOME, and /tmp is writable whichever `--user` runs the image.
ENV PATH=/opt/bench/bin:$PATH HOME=/tmp
USER 1000
WORKDIR /work
VOLUME /work/results
ENTRYPOINT ["bench"]
CMD ["--help"]
