"""Logs as named arrays, each written by its own library."""

import gzip
import json
import pickle
import resource
import struct
import subprocess
import sys
import zipfile
import zlib
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.io import savemat

import bench
from bench.core.errors import InputError
from bench.logs import open_log

COLUMNS = {"time": "t", "position": "q", "velocity": "dq", "effort": "tau", "wrench": "ft"}
PROFILE = {"joints": ["base", "shoulder", "elbow"], "columns": COLUMNS}
FILES = ["log.npz", "log.h5", "log.mat", "v73.mat", "log.parquet"]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def arrays_of(samples):
    return {name: getattr(samples, signal) for signal, name in COLUMNS.items()}


def save(name, arrays):
    if name.endswith(".npz"):
        np.savez_compressed(name, **arrays)
    elif name.endswith(".parquet"):
        pl.DataFrame({key: values.tolist() for key, values in arrays.items()}).write_parquet(name)
    elif name == "log.mat":
        savemat(name, arrays, do_compression=True)
    else:
        matlab = name == "v73.mat"
        with h5py.File(name, "w", userblock_size=512 if matlab else None) as file:
            for key, values in arrays.items():
                file.create_dataset(
                    key, data=np.atleast_2d(values.T) if matlab else values, compression="gzip"
                )
        if matlab:
            with Path(name).open("r+b") as file:
                file.write(b"MATLAB 7.3 MAT-file")
    return name


def frame_of(samples):
    labels = [label for signal in samples.signals for label in samples.labels(signal)]
    return pd.DataFrame(np.column_stack([samples.time, *samples.signals.values()]), columns=["time", *labels])


def test_the_same_log_gives_the_same_findings_in_every_format(motion):
    bench.write_log("healthy.csv", motion(40, seed=1))
    model, log = bench.calibrate("healthy.csv"), motion(6)
    log.position[300:, 1] += 0.005
    frame = frame_of(log)
    for name in ("log.csv", "log.csv.gz", "log.mcap"):
        bench.write_log(name, log)
    pl.DataFrame(frame.to_dict("list")).write_parquet("flat.parquet")
    expected = bench.diagnose("log.csv", model).findings
    assert [finding.joints for finding in expected] == [("shoulder",)]
    for name in ("log.csv.gz", "flat.parquet"):
        assert bench.diagnose(name, model).findings == expected
    for name in FILES:
        assert bench.diagnose(save(name, arrays_of(log)), model, load(PROFILE)).findings == expected
    (from_bag,) = bench.diagnose("log.mcap", model).findings
    assert (from_bag.kind, from_bag.time) == (expected[0].kind, pytest.approx(expected[0].time, abs=1e-6))


def load(profile):
    Path("profile.yaml").write_text(json.dumps(profile))
    return "profile.yaml"


def test_logs_in_memory(motion, same):
    truth = motion()
    frame = frame_of(truth)
    dated = frame.drop(columns="time").set_index(pd.to_datetime(truth.time, unit="s", utc=True))
    fields = {"time": truth.time, "joints": truth.joints, **truth.signals}
    for log in (truth, frame, dated, pl.DataFrame(frame.to_dict("list")), fields):
        same(open_log(log).read(), truth)
    same(open_log(arrays_of(truth), PROFILE).read(), truth)
    same(open_log(truth, {"position_unit": "deg"}).read(), truth)
    with pytest.raises(InputError, match=r"'wrench' has the shape \(75, 6\)"):
        open_log(fields | {"wrench": truth.wrench[::4]})
    with pytest.raises(InputError, match=r"shape \(299, 3\)"):
        open_log(truth.with_signal("effort", truth.effort[1:]))


@pytest.mark.parametrize("name", ["log.h5", "log.mat"])
def test_groups_structs_parts_of_arrays_and_a_fixed_rate(motion, name):
    truth = motion()
    with_gripper = np.column_stack([truth.position, truth.time]).T
    if name == "log.mat":
        savemat(name, {"run": {"q": with_gripper, "gains": np.ones(4), "note": "Monday"}})
    else:
        save(name, {"run/q": with_gripper, "run/gains": np.ones(4), "camera": np.zeros((300, 4, 4))})
    profile = {"joints": list(truth.joints), "rate": 100, "columns": {"position": "/run/q[0:3]"}}
    read = open_log(name, profile).read()
    np.testing.assert_array_equal(read.position, truth.position)
    np.testing.assert_array_equal(read.time, np.arange(300) / 100)
    for columns, cause in (
        ({"position": "run.q"}, r"4 columns for 3 joints; take a part of an array as run.q\[0:3\]"),
        (
            {"position": "run.q[:3]", "effort": "run.gains"},
            r"has the shape \(4,\), while the log has 300 rows",
        ),
        ({"position": "run.p"}, "no column or array named 'run.p'; there are 'run.q'"),
    ):
        with pytest.raises(InputError, match=cause):
            open_log(name, profile | {"columns": columns})


def test_a_lerobot_data_set_needs_no_profile(motion):
    truth, names = motion(start=0), ["pan.pos", "lift.pos", "gripper.pos"]
    Path("set/data/chunk-000").mkdir(parents=True)
    Path("set/meta").mkdir()
    Path("set/meta/info.json").write_text(json.dumps({"features": {"observation.state": {"names": names}}}))
    state = pl.Series(truth.position.astype(np.float32))
    episode = pl.DataFrame({"action": state.reverse(), "observation.state": state, "timestamp": truth.time})
    for index in range(2):
        episode.write_parquet(f"set/data/chunk-000/episode_00000{index}.parquet")
    log = open_log("set/data/chunk-000/episode_000001.parquet")
    assert (log.joints, log.source.unread) == (("pan", "lift", "gripper"), ["action"])
    np.testing.assert_allclose(log.read().position, truth.position, atol=1e-6)
    assert len(open_log("set").read()) == 600


@pytest.mark.parametrize("name", FILES)
def test_init_drafts_the_profile_of_arrays(cli, motion, name):
    truth = motion()
    save(name, arrays_of(truth) | {"q_d": truth.position + 1})
    assert cli("init", name, "--out", "arm.yaml").code == 0
    read = open_log(name, "arm.yaml").read()
    for signal, values in truth.signals.items():
        np.testing.assert_array_equal(read.signals[signal], values)


@pytest.mark.parametrize("name", [*FILES, "log.csv.gz"])
def test_a_file_that_is_cut_short_exits_2(cli, motion, name):
    bench.write_log(name, motion()) if name.endswith(".gz") else save(name, arrays_of(motion()))
    content = Path(name).read_bytes()
    Path(name).write_bytes(content[: len(content) // 2])
    done = cli("check", name, "--profile", load(PROFILE))
    assert done.code == 2 and name in done.err and "cut short or damaged" in done.err


class Touch:
    def __reduce__(self):
        return Path.touch, (Path("touched"),)


def test_no_file_runs_code_or_reads_another(motion):
    arrays = arrays_of(motion())
    np.savez("pickled.npz", **arrays | {"q": np.array([Touch()] * 300)})
    Path("pickle.npz").write_bytes(pickle.dumps(Touch()))
    np.save("pickled.npy", np.array([Touch()] * 300))
    Path("secret").write_bytes(arrays.pop("q").tobytes())
    with h5py.File(save("external.h5", arrays), "a") as file:
        file.create_dataset("q", (300, 3), float, external=[("secret", 0, 7200)])
    causes = {"pickled.npz": "pickled", "pickle.npz": "not a readable", "pickled.npy": "objects"}
    for name, cause in (causes | {"external.h5": "other files"}).items():
        with pytest.raises(InputError, match=cause):
            open_log(name, {"columns": {"time": "t", "position": "q"}}).read()
    assert not Path("touched").exists()


def bomb(name):
    """A small file that claims, or holds, gigabytes."""
    rows = 2**28
    if name == "log.csv.gz":
        Path(name).write_bytes(gzip.compress(b"t,q\n") + gzip.compress(b"1,1\n" * 2**20) * 1024)
    elif name == "log.h5":
        with h5py.File(name, "w") as file:
            for key in "tq":
                file.create_dataset(key, (rows,), float, chunks=True)
    elif name == "log.npz":
        with zipfile.ZipFile(name, "w") as archive:
            for key in "tq":
                with archive.open(f"{key}.npy", "w") as member:
                    header = {"descr": "<f8", "fortran_order": False, "shape": (rows,)}
                    np.lib.format.write_array_header_1_0(member, header)
    elif name == "log.mat":
        variable = zlib.compress(struct.pack("<II", 14, 8 * rows) + bytes(2**20))
        header = b"MATLAB 5.0 MAT-file".ljust(124) + b"\0\1IM"
        Path(name).write_bytes(header + struct.pack("<II", 15, len(variable)) + variable)
    else:
        zeros = pl.repeat(0, 2**25, dtype=pl.Int8).implode()
        pl.select(t=0.0, q=zeros).write_parquet(name)


@pytest.mark.parametrize("name", ["log.csv.gz", "log.h5", "log.npz", "log.mat", "log.parquet"])
def test_a_file_that_unpacks_past_the_limit_is_refused_under_a_memory_cap(name):
    bomb(name)
    profile = load({"columns": {"time": "t", "position": "q"}})
    done = subprocess.run(
        [sys.executable, "-m", "bench", "check", name, "--profile", profile],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30)),
    )
    assert done.returncode == 2 and "unpacks to more than the limit" in done.stderr, done.stderr


def test_an_hdf5_file_can_be_rewritten_while_an_earlier_log_of_it_is_kept():
    logs = []
    for angle in (1.0, 2.0):
        with h5py.File("log.h5", "w") as file:
            file["time"], file["a.position"] = [0.0, 0.01], [angle, angle]
        logs.append(bench.open_log("log.h5"))
        assert logs[-1].read().position.tolist() == [[angle], [angle]]


def test_a_parquet_file_that_makes_polars_panic_gets_one_message(tmp_path):
    path, time = tmp_path / "log.parquet", np.arange(200) / 100
    frame = pl.DataFrame({"time": time, "elbow.position": np.sin(time)})
    frame.write_parquet(path, compression="uncompressed", statistics=False)
    content = bytearray(path.read_bytes())
    content[15] = 0x7F  # in the header of the first page
    path.write_bytes(content)
    done = subprocess.run([sys.executable, "-m", "bench", "check", path], capture_output=True, text=True)
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
    assert "not a readable Parquet file" in done.stderr
