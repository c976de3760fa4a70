import runpy
import sys

import numba
import pytest

SOURCE = "from hifrelay.base.jit import compiled\n\n@compiled\ndef twice(x):\n    return 2 * x\n"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux takes its cache folder from XDG_CACHE_HOME")
@pytest.mark.parametrize("home_is_writable", [True, False])
def test_a_package_folder_that_takes_no_cache(home_is_writable, tmp_path, monkeypatch):
    """A file in a folder's place stops even root from writing there."""
    (tmp_path / "loops.py").write_text(SOURCE)
    (tmp_path / "__pycache__").touch()
    if not home_is_writable:
        (tmp_path / "home").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    assert runpy.run_path(str(tmp_path / "loops.py"))["twice"](21) == 42
    assert any(tmp_path.rglob("*.nbi")) == home_is_writable
