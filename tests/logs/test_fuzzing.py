"""Damaged files end in a result or in a refusal: never in a crash, a warning or a hang."""

import random
from contextlib import suppress
from pathlib import Path

import h5py
import numpy as np
import polars as pl
import pytest
from scipy.io import savemat

from bench.api.init import init
from bench.api.logs import check, inject
from bench.core.errors import InputError
from bench.logs import write_log

pytestmark = [pytest.mark.acceptance, pytest.mark.filterwarnings("error::RuntimeWarning")]

PIECES = [
    b"",
    b",",
    b";",
    b"\n",
    b'"',
    b"nan",
    b"-inf",
    b"1e308",
    b"\0",
    b"\xff\xff\xff\xff",
    b" ",
    b": ",
    b"[",
    b"-1",
    b"null",
]
ROSTOPIC = "%time,field.header.stamp,field.name0,field.name1,field.position0,field.position1\n"
PLOTJUGGLER = "__time,/js/header/stamp,/js/base/position,/js/base/velocity,/js/elbow/position\n"
PROFILE = """version: 1
robot: planar2
joints: [shoulder, elbow]
effort_unit: A
wrench: {sign: -1, frame: tool0}
columns: {time: 0, time_unit: s, position: [1, 2], velocity: [null, base.velocity]}
"""


def damaged(content, rng, in_place):
    content = bytearray(content)
    for _ in range(rng.choice([1, 1, 2, 8])):
        at = rng.randrange(min(len(content), rng.choice([200, 10**9])) + 1)
        piece = rng.choice([*PIECES, rng.randbytes(1), rng.randbytes(4) if in_place else b"7"])
        content[at : at + (len(piece) if in_place else rng.choice([0, 1, 5, 40]))] = piece
    return content[: rng.randrange(len(content) + 1)] if rng.random() < 0.15 else content


def sample(name, motion, bags):
    samples, path = motion(0.2), Path(name)
    kind, _, compression = path.stem.partition("-")
    if name.startswith("ours"):
        write_log(path, samples)
    elif name == "rostopic.csv":
        path.write_text(ROSTOPIC + "".join(f"{i},{i}0000000,base,elbow,0.{i},1.{i}\n" for i in range(20)))
    elif name == "plotjuggler.csv":
        path.write_text(PLOTJUGGLER + "".join(f"{i},0.0{i},0.{i},1,{i if i % 2 else ''}\n" for i in range(9)))
    elif kind == "arrays":
        arrays = {"time": samples.time, "position": samples.position, "joints": np.array(samples.joints, "S")}
        if path.suffix == ".h5":
            with h5py.File(path, "w") as file:
                file.update(arrays)
        elif path.suffix == ".parquet":
            pl.DataFrame({"time": samples.time, "position": samples.position}).write_parquet(path)
        else:
            savemat(path, arrays) if path.suffix == ".mat" else np.savez(path, **arrays)
    elif name == "echo.csv":
        path.write_text("".join(f"7,{i}0000000,,base,elbow,0.{i},1.{i},,\n" for i in range(20)))
    else:
        path = bags.write(Path("bag"), bags.messages(samples), kind, compression)
    return (next(path.glob("bag.*")) if path.is_dir() else path).read_bytes()


@pytest.mark.parametrize(
    "name",
    [
        "ours.csv",
        "rostopic.csv",
        "plotjuggler.csv",
        "echo.csv",
        "ours.csv.gz",
        "arrays.npz",
        "arrays.h5",
        "arrays.mat",
        "arrays.parquet",
        "mcap.mcap",
        "mcap-storage.mcap",
        "mcap-message.mcap",
        "mcap-file.mcap",
        "sqlite3.db3",
        "ros1.bag",
        "ros1-lz4.bag",
    ],
)
def test_damaged_logs(tmp_path, monkeypatch, size, motion, bags, name):
    monkeypatch.chdir(tmp_path)
    content, rng, path = sample(name, motion, bags), random.Random(name), Path(name)
    tabular = path.suffix in (".gz", ".npz", ".h5", ".mat", ".parquet")
    read, rounds = 0, size(4, 60) if path.suffix == ".mat" else size(30, 1500)
    for _ in range(rounds):
        path.write_bytes(damaged(content, rng, in_place=path.suffix != ".csv"))
        Path("draft.yaml").unlink(missing_ok=True)
        with suppress(InputError):
            init(path, "draft.yaml")
        with suppress(InputError):
            read += check(path).samples > 0
            inject(
                path,
                "{kind: bias, joints: [base], size: 0.1}",
                "out.csv" if tabular else f"out{path.suffix}",
                force=True,
            )
    assert read < rounds
    path.write_bytes(content)
    assert check(path).samples > 0


def test_damaged_profiles(tmp_path, size, motion):
    write_log(tmp_path / "log.csv", motion(0.2))
    rng, read, rounds = random.Random(0), 0, size(100, 3000)
    for _ in range(rounds):
        (tmp_path / "arm.yaml").write_bytes(damaged(PROFILE.encode(), rng, in_place=False))
        with suppress(InputError):
            read += check(tmp_path / "log.csv", tmp_path / "arm.yaml").samples > 0
    assert 0 < read < rounds
