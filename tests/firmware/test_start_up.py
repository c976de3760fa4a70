"""Start-up on an instruction-level emulator, where the test decides what each register reads."""

import struct
import sys

import pytest
import unicorn
from unicorn import arm_const

from hifrelay.codegen.boards import BOARDS
from hifrelay.codegen.compiler import run_tool
from hifrelay.codegen.linked import Linked
from hifrelay.codegen.uf2 import crc32_mpeg2
from hifrelay.hil import tools
from tests.firmware.bench_rig import TOOLCHAINS, bench_image, needs

BOOT2_IN_RAM = 0x20041F00
SSI_STATUS, SSI_DATA, SSI_ENABLE = 0x18000028, 0x18000060, 0x18000008
REGISTER_SPACES = [(0x18000000, 0x1000), (0x40000000, 0x20000000), (0xD0000000, 0x1000), (0xE000E000, 0x1000)]


def machine(image, read, write):
    core = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB | unicorn.UC_MODE_MCLASS)
    core.mem_map(0x20000000, 0x42000)
    core.mem_map(BOARDS[image.board].flash_address, 0x100000)
    core.mem_write(BOARDS[image.board].flash_address, image.bin.read_bytes())
    for base, size in REGISTER_SPACES:
        core.mmio_map(
            base,
            size,
            lambda _core, offset, _size, base: read(base + offset),
            base,
            lambda _core, offset, _size, value, base: write(base + offset, value),
            base,
        )
    return core


def run_boot2(image, boot2, flash_status):
    """The registers at each enabling of the flash interface, and the bytes sent to the flash."""
    registers, steps = {}, []

    def write(address, value):
        if address == SSI_DATA:
            steps.append(value)
        elif address == SSI_ENABLE and value:
            steps.append(dict(registers))
        else:
            registers[address] = value

    core = machine(image, lambda address: {SSI_STATUS: 4, SSI_DATA: flash_status}.get(address, 0x52), write)
    core.mem_write(BOOT2_IN_RAM, boot2)
    core.reg_write(arm_const.UC_ARM_REG_SP, BOOT2_IN_RAM)
    stack_top, reset = struct.unpack_from("<II", image.bin.read_bytes(), 256)
    core.emu_start(BOOT2_IN_RAM | 1, reset & ~1, count=10_000)
    assert core.reg_read(arm_const.UC_ARM_REG_PC) == reset & ~1
    assert core.reg_read(arm_const.UC_ARM_REG_SP) == stack_top
    assert registers[0xE000ED08] == 0x10000100
    return steps


def sdk_boot2(pico_sdk, folder, name, divider):
    (folder / "pico").mkdir()
    (folder / "pico/asm_helper.S").write_text(
        ".macro pico_default_asm_setup\n.syntax unified\n.thumb\n.endm\n"
        ".macro regular_func name\n.thumb_func\n\\name:\n.endm\n"
    )
    stage = pico_sdk / "src/rp2040/boot_stage2"
    includes = (folder, stage / "asminclude", pico_sdk / "src/rp2040/hardware_regs/include")
    flags = ("-mcpu=cortex-m0plus", f"-DPICO_FLASH_SPI_CLKDIV={divider}", *(f"-I{path}" for path in includes))
    run_tool(
        [tools.GCC.program, *flags, "-nostdlib", str(stage / f"boot2_{name}.S"), "-o", "boot2.elf"], folder
    )
    run_tool(["arm-none-eabi-objcopy", "-Obinary", "-j.text", "boot2.elf", "boot2.bin"], folder)
    return (folder / "boot2.bin").read_bytes()


def test_the_boot_crc_has_the_catalogued_check_value():
    assert crc32_mpeg2(b"123456789") == 0x0376E6E7


@pytest.mark.slow
@needs(tools.GCC)
@pytest.mark.parametrize("toolchain", TOOLCHAINS)
def test_boot2_drives_the_picos_flash_exactly_as_the_sdk_does(pico_sdk, tmp_path, toolchain):
    image = bench_image("pico", toolchain)
    ours = run_boot2(image, image.bin.read_bytes()[:256], flash_status=2)
    assert ours == run_boot2(image, sdk_boot2(pico_sdk, tmp_path, "w25q080", 2), flash_status=2)
    assert [step for step in ours if isinstance(step, int)] == [0x35, 0x35, 0xEB, 0xA0]


@pytest.mark.slow
@needs(tools.GCC)
def test_boot2_sets_up_any_other_flash_as_the_sdks_generic_one_does(pico_sdk, tmp_path):
    image = bench_image("pico")
    (theirs,) = run_boot2(image, sdk_boot2(pico_sdk, tmp_path, "generic_03h", 4), flash_status=0xFF)
    assert theirs.items() <= run_boot2(image, image.bin.read_bytes()[:256], flash_status=0xFF)[-1].items()


@pytest.mark.slow
def test_boot2_is_sealed_as_by_the_sdks_tool(pico_sdk, tmp_path):
    page = bench_image("pico").bin.read_bytes()[:256]
    (tmp_path / "code.bin").write_bytes(page[:252])
    tool = pico_sdk / "src/rp2040/boot_stage2/pad_checksum"
    run_tool([sys.executable, str(tool), "-s", "0xffffffff", "code.bin", "sealed.S"], tmp_path)
    lines = (line for line in (tmp_path / "sealed.S").read_text().splitlines() if line.startswith(".byte"))
    assert bytes(int(byte, 16) for line in lines for byte in line[5:].split(",")) == page


@pytest.mark.slow
def test_the_uf2_equals_uf2convs(uf2conv, tmp_path):
    image = bench_image("pico")
    options = ("--base", "0x10000000", "--family", "RP2040", "--convert", "--output", "theirs.uf2")
    run_tool([sys.executable, str(uf2conv), str(image.bin), *options], tmp_path)
    assert image.uf2.read_bytes() == (tmp_path / "theirs.uf2").read_bytes()


@pytest.mark.parametrize(
    ("board", "reads", "clock_hz"),
    [
        ("pico", {}, 6_500_000),
        ("stm32f4", {0x40023800: 0x83}, 16_000_000),
    ],
)
def test_start_up_ends_and_reports_the_clock_when_no_oscillator_becomes_ready(board, reads, clock_hz):
    image = bench_image(board)
    linked = Linked(image.elf.read_bytes())
    starts = {symbol.name: symbol.address for symbol in linked.functions.values()}
    # Everything but the clocks is ready at once, which keeps the test quick.
    reads = {0x4000C008: 0xFFFFFFFF} | reads
    core = machine(image, lambda address: reads.get(address, 0), lambda address, value: None)
    core.reg_write(arm_const.UC_ARM_REG_SP, 0x20020000)
    core.emu_start(starts["reset_handler"] | 1, starts["board_adc_start"], count=20_000_000)
    assert core.reg_read(arm_const.UC_ARM_REG_PC) == starts["board_adc_start"]
    _, reached_hz, clock_ok = struct.unpack("<II?", core.mem_read(linked.objects["board"].address, 9))
    assert (reached_hz, clock_ok) == (clock_hz, False)
