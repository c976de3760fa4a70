import pytest

from hifrelay.host.reading import comtrade, rows, spool


@pytest.fixture(params=["one block", "many blocks"])
def any_blocks(request, monkeypatch):
    """Runs a test again with tiny blocks and a spool on disk, as a very long file would have."""
    if request.param == "many blocks":
        monkeypatch.setattr(rows, "BLOCK_BYTES", 3001)
        monkeypatch.setattr(comtrade, "BLOCK_BYTES", 1000)
        monkeypatch.setattr(spool, "MEMORY_BYTES", 5000)
