import errno

import pytest

from bench.core.errors import InputError, RunError
from bench.core.files import protect_inputs, read_text, write_text, writing


def test_a_byte_order_mark_is_not_text(tmp_path):
    (path := tmp_path / "a.txt").write_bytes("\ufeffé".encode())
    assert read_text(path, 100) == "é"


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_other_encodings_are_refused_with_the_cause(tmp_path, encoding):
    (path := tmp_path / "a.txt").write_text("é", encoding=encoding)
    with pytest.raises(InputError, match=r"a\.txt: not UTF-8"):
        read_text(path, 100)


@pytest.mark.parametrize(
    ("failure", "seen"), [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "full"), RunError)]
)
def test_a_failed_write_keeps_the_old_file_and_leaves_nothing(tmp_path, failure, seen):
    write_text(path := tmp_path / "a.txt", "old")
    with pytest.raises(seen), writing(path) as draft:
        draft.write_text("ne")
        raise failure
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


def test_a_folder_is_never_replaced(tmp_path):
    with pytest.raises(InputError, match="folder"):
        write_text(tmp_path, "text")


def test_an_input_is_recognised_under_another_name(tmp_path):
    (source := tmp_path / "log.csv").touch()
    (alias := tmp_path / "alias.csv").symlink_to(source)
    for output in (source, alias, tmp_path):
        with pytest.raises(InputError, match="overwrite the input"):
            protect_inputs(output, [source])
    protect_inputs(tmp_path / "new.csv", [source])
