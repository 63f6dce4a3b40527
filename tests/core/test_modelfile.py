import io
import json
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bench.core.errors import InputError
from bench.core.modelfile import FORMAT, MAX_BYTES, ModelFile, open_model

MODEL = ModelFile(
    "sample", {"joints": ["a"]}, {"gain": np.arange(6.0).reshape(2, 3), "names": np.array(["é"])}
)


def read(path):
    with open_model(path, "sample") as model:
        return model


def forged(path, member, version=1):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(
            "model.json", json.dumps({"format": FORMAT, "version": version, "kind": "sample", "meta": {}})
        )
        archive.writestr("gain.npy", member)
    return path


def test_a_model_comes_back_whole_and_has_the_same_bytes_twice(tmp_path):
    MODEL.save(tmp_path / "a")
    read(tmp_path / "a").save(tmp_path / "b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert read(tmp_path / "b").arrays["gain"].tolist() == [[0, 1, 2], [3, 4, 5]]


def test_a_pickle_inside_is_not_run(tmp_path):
    class Payload:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    np.save(member := io.BytesIO(), np.array([Payload()]), allow_pickle=True)
    with pytest.raises(InputError, match="damaged"):
        read(forged(tmp_path / "model", member.getvalue()))
    assert not (tmp_path / "ran").exists()


def test_an_array_that_claims_terabytes_is_refused_before_it_is_allocated(tmp_path):
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**12,)}
    np.lib.format.write_array_header_1_0(member := io.BytesIO(), header)
    with pytest.raises(InputError, match="claims more values"):
        read(forged(tmp_path / "model", member.getvalue()))


def test_contents_past_the_limit_are_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "model", "w") as archive:
        archive.writestr("gain.npy", b"")
        archive.infolist()[0].file_size = MAX_BYTES + 1
    with pytest.raises(InputError, match="limit"):
        read(tmp_path / "model")


def test_a_later_version_and_another_kind_are_named(tmp_path):
    with pytest.raises(InputError, match="upgrade"):
        read(forged(tmp_path / "model", b"", version=99))
    ModelFile("other", {}, {}).save(tmp_path / "model")
    with pytest.raises(InputError, match="'other', but 'sample'"):
        read(tmp_path / "model")


@settings(max_examples=300)
@given(st.data())
def test_a_damaged_byte_is_refused_or_harmless(tmp_path, data):
    MODEL.save(path := tmp_path / "model")
    content = bytearray(path.read_bytes())
    content[data.draw(st.integers(0, len(content) - 1))] ^= data.draw(st.integers(1, 255))
    path.write_bytes(content)
    try:
        with open_model(path, "sample") as model:
            gain = model.arrays["gain"]
    except InputError:
        return
    assert np.array_equal(gain, MODEL.arrays["gain"])
