import numpy as np
import pytest

from hifrelay.base.errors import InputError, ToolError
from hifrelay.codegen import image as image_module
from hifrelay.codegen.boards import BOARDS
from hifrelay.codegen.image import build_image
from hifrelay.codegen.linked import Linked
from hifrelay.codegen.model import save_model
from hifrelay.hil.emulators import observe
from tests.firmware.bench_rig import PROGRAM, TOOLCHAINS, bench_image
from tests.hil.rig import rule_model

FRAME = """
#include "board.h"
#define USES(name, bytes, then) __attribute__((noinline)) static void name(void) \\
    { volatile char frame[bytes]; for (int i = 0; i < bytes; i++) frame[i] = 1; then; (void)frame[0]; }
"""


def program(code, call):
    return {"main.c": f"{FRAME}{code}\nint main(void) {{ board_init(); {call}; for (;;) board_idle(); }}"}


CHAIN = program("USES(inner, 3000, ) USES(outer, 200, inner()) USES(beside, 1000, )", "beside(); outer()")
POINTER = program("USES(far, 3200, ) void (*volatile pointer)(void) = far;", "pointer()")


@pytest.mark.parametrize("toolchain", TOOLCHAINS)
@pytest.mark.parametrize("board", BOARDS)
@pytest.mark.parametrize("sources", [CHAIN, POINTER], ids=["chain", "pointer"])
def test_the_stack_bound_follows_the_deepest_path(sources, board, toolchain):
    image = build_image(sources, board, toolchain=toolchain)
    assert 3200 + 2 * 32 < image.stack_bytes < 3200 + 320
    if board == "pico":
        assert 3200 < observe(image, np.zeros((1, 3), int), 0.005).stack_bytes <= image.stack_bytes


@pytest.mark.parametrize("board", BOARDS)
def test_a_stack_without_a_bound_is_refused(board):
    recursive = program("volatile int again; USES(loop, 8, if (again) loop())", "loop()")
    with pytest.raises(ToolError, match="loop is recursive"):
        build_image(recursive, board)
    growing = "volatile int n; void grow(void) { volatile char frame[n]; frame[0] = 1; }"
    with pytest.raises(ToolError, match="variable length array"):
        build_image(program(growing, "grow()"), board)


@pytest.mark.parametrize(
    ("array", "memory"), [("char big[130000]", "RAM"), ("const char big[530000] = {1}", "flash")]
)
def test_what_does_not_fit_is_refused_and_nothing_is_written(tmp_path, array, memory):
    sources = program(f"{array};", "board_serial_write((const uint8_t *)big, 1)")
    with pytest.raises(InputError, match=rf"needs [\d,]+ bytes of {memory}"):
        build_image(sources, "stm32f4", tmp_path)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("toolchain", TOOLCHAINS)
def test_the_same_inputs_give_the_same_bytes_from_an_empty_cache(tmp_path, monkeypatch, toolchain):
    first = bench_image("pico", toolchain)
    monkeypatch.setenv("HIFRELAY_CACHE", str(tmp_path))
    second = bench_image("pico", toolchain)
    assert second.folder != first.folder
    assert [path.read_bytes() for path in second.files] == [path.read_bytes() for path in first.files]


def test_only_changed_sources_are_built_again(monkeypatch):
    first = bench_image("pico")
    monkeypatch.setattr(image_module, "_build", lambda *arguments: pytest.fail("built"))
    assert bench_image("pico") == first
    with pytest.raises(pytest.fail.Exception):
        build_image(PROGRAM | {"unbuilt.c": ""}, "pico")


@pytest.mark.parametrize("board", BOARDS)
def test_a_debugger_loads_the_same_bytes_as_the_bin(board):
    image = bench_image(board)
    assert Linked(image.elf.read_bytes()).flash() == image.bin.read_bytes()


def test_build_writes_the_files_with_the_hot_path_in_ram(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_model(rule_model(), "model.json")
    result = cli("build", "--board", "Pico", "--model", "model.json", "--json").json
    folder = tmp_path / "build/firmware/pico"
    assert sorted(path.name for path in folder.iterdir()) == ["hifrelay.bin", "hifrelay.elf", "hifrelay.uf2"]
    assert result["flash_bytes"] == (folder / "hifrelay.bin").stat().st_size
    assert result["ram_bytes"] > result["stack_bytes"] > 0
    functions = Linked((folder / "hifrelay.elf").read_bytes()).functions.values()
    in_ram = {symbol.name for symbol in functions if symbol.address >= 0x20000000}
    assert {"hif_step", "hif_bank_push", "adc_convert", "adc_interrupt", "uart_interrupt"} <= in_ram

    for option, value in [("--board", "uno"), ("--toolchain", "msvc")]:
        done = cli("build", "--board", "pico", "--model", "model.json", option, value)
        assert (done.status, done.err.count("\n")) == (2, 1)
        assert f"'{value}' is not one of" in done.err


def test_a_change_in_a_header_of_a_header_reaches_the_image():
    def image(value):
        main = '#include "sub/outer.h"\nint main(void) { return VALUE; }'
        headers = {"sub/outer.h": '#include "inner.h"', "sub/inner.h": f"#define VALUE {value}"}
        return build_image({"main.c": main} | headers, "stm32f4").bin.read_bytes()

    assert image(1) != image(2)
