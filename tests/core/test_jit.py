import os
import subprocess
import sys

KERNEL = "from bench.core.jit import kernel\n{imports}\n@kernel()\ndef {name}():\n    return {value}\n"


def test_a_cached_kernel_is_reused_until_a_kernel_that_it_calls_is_edited(tmp_path):
    def value_and_cache_hits():
        code = "from own.outer import outer; print(outer(), len(outer.stats.cache_hits))"
        environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
        return subprocess.check_output(
            [sys.executable, "-c", code], cwd=tmp_path, env=environment, text=True
        ).split()

    (package := tmp_path / "own").mkdir()
    (package / "inner.py").write_text(KERNEL.format(imports="", name="inner", value=1))
    (package / "outer.py").write_text(
        KERNEL.format(imports="from own.inner import inner", name="outer", value="inner()")
    )
    assert value_and_cache_hits() == ["1", "0"]
    assert value_and_cache_hits() == ["1", "1"]
    (package / "inner.py").write_text(KERNEL.format(imports="", name="inner", value=2))
    assert value_and_cache_hits() == ["2", "0"]
