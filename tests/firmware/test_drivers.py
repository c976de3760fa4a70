"""Each board's ADC, pins, watchdog and serial port, emulated."""

import random
from itertools import pairwise

import pytest
import serial

from hifrelay.codegen.boards import BOARDS
from hifrelay.codegen.compiler import WARNINGS, run_tool, write_sources
from hifrelay.codegen.image import board_sources
from hifrelay.codegen.toolchains import find_toolchain
from hifrelay.hil import tools
from hifrelay.hil.emulators import launch, observe, renode
from tests.firmware.bench_rig import TOOLCHAINS, WITH_PINS, bench_image, needs, ramps


def trip_period_s(seen):
    rises = [now.time_s for before, now in pairwise(seen.pins) if now.trip and not before.trip]
    return (rises[-1] - rises[0]) / (len(rises) - 1)


@pytest.mark.parametrize("toolchain", TOOLCHAINS)
@pytest.mark.parametrize("board", WITH_PINS)
def test_every_sample_arrives_in_its_place_at_the_right_rate(board, toolchain):
    seen = observe(bench_image(board, toolchain), ramps(board), 0.3)
    assert seen.resets_s == []
    assert seen.pins[0][2:] == (False, False, False)
    assert len(seen.pins) > 25
    assert all(pins.healthy and not pins.alarm for pins in seen.pins[1:])
    assert trip_period_s(seen) == pytest.approx(512 / 24000, rel=1e-4)


def test_the_bench_program_notices_two_inputs_swapped():
    seen = observe(bench_image("pico"), ramps("pico")[:, [0, 2, 1]], 0.03)
    assert any(pins.trip for pins in seen.pins)
    assert not any(pins.healthy for pins in seen.pins)


@pytest.mark.slow
@needs(tools.RENODE)
@pytest.mark.parametrize(
    ("crystal_mhz", "known"), [(12, True), (16, True), (25, True), (20, False), (0, False)]
)
def test_the_stm32_samples_at_the_right_rate_whatever_its_crystal(tmp_path, crystal_mhz, known):
    ramps("stm32f4").astype("<u2").tofile(tmp_path / "codes.bin")
    seen = renode.observe(bench_image("stm32f4"), tmp_path / "codes.bin", 0.2, None, 120, crystal_mhz * 10**6)
    assert trip_period_s(seen) == pytest.approx(512 / 24000, rel=2e-4)
    assert seen.pins[-1].alarm != known


def test_the_pico_knows_that_its_watchdog_reset_it():
    seen = observe(bench_image("pico"), ramps("pico"), 0.3, hang_at_frame=400)
    (reset_s,) = seen.resets_s
    assert {(pins.time_s > reset_s, pins.alarm) for pins in seen.pins} == {(False, False), (True, True)}


@pytest.mark.parametrize(
    ("board", "with_adc"),
    [("pico", False), ("stm32f4", False), pytest.param("stm32f4", True, marks=WITH_PINS[1].marks)],
)
def test_every_byte_value_is_echoed_across_the_rings_wrap(board, with_adc):
    with (
        launch(board, bench_image(board), ramps(board) if with_adc else None) as emulator,
        serial.serial_for_url(emulator.url, timeout=0.2) as port,
    ):
        assert any(port.write(b"?") and port.read(1) for _ in range(200))
        port.timeout = 30
        port.write(b"!")
        port.read_until(b"!")
        for seed in range(4):
            message = bytes(random.Random(seed).sample(range(256), 256)) * 12
            port.write(message)
            assert port.read(len(message)) == message


@pytest.mark.parametrize("board", BOARDS.values(), ids=BOARDS)
def test_the_drivers_compile_without_warnings(board, tmp_path):
    names = write_sources(board_sources(board), tmp_path)
    (tmp_path / "all.c").write_text("".join(f'#include "{name}"\n' for name in names))
    command = find_toolchain("zig", board.cpu).command
    assert run_tool([*command, *WARNINGS, "-Os", "-I.", "-c", "all.c", "-o", "all.o"], tmp_path) == ""
