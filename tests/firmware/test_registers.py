"""Every register address, field, field value and interrupt number, against the makers' SVD files."""

import re
import zipfile
from collections import defaultdict
from xml.etree import ElementTree

import pytest

from hifrelay.codegen.boards import BOARDS
from hifrelay.codegen.image import board_sources

HEADERS = ("board/registers.h", "board/cortex_m.h")
NOT_HARDWARE = {"HIF_REGISTERS_H", "HIF_CORTEX_M_H", "BOARD_NAME", "ADC_INPUTS"}


def svd_facts(content):
    device = ElementTree.fromstring(content)
    peripherals = {peripheral.findtext("name"): peripheral for peripheral in device.iter("peripheral")}
    facts = {}
    for name, peripheral in peripherals.items():
        for interrupt in peripheral.iter("interrupt"):
            facts[interrupt.findtext("name")] = ("INTERRUPT", int(interrupt.findtext("value")))
        for register in peripherals[peripheral.get("derivedFrom", name)].iter("register"):
            stem = f"{name}_{register.findtext('name')}".upper()
            address = int(peripheral.findtext("baseAddress"), 0) + int(register.findtext("addressOffset"), 0)
            facts[stem] = ("REGISTER", address)
            facts |= field_facts(register, stem)
    return facts


def field_facts(register, stem):
    facts, numbered = {}, defaultdict(list)
    for field in register.iter("field"):
        name = f"{stem}_{field.findtext('name')}".upper()
        if bit_range := field.findtext("bitRange"):
            high, low = map(int, re.findall(r"\d+", bit_range))
        else:
            low = int(field.findtext("bitOffset"))
            high = low + int(field.findtext("bitWidth")) - 1
        facts[name] = ("FIELD", low, high - low + 1)
        numbered[name.rstrip("0123456789")] += range(low, high + 1)
        for value in field.iter("enumeratedValue"):
            facts[f"{name}_{value.findtext('name')}".upper()] = ("VALUE", int(value.findtext("value"), 0))
    # ST lists a field such as PLLM one numbered bit at a time.
    return {name: ("FIELD", min(bits), len(bits)) for name, bits in numbered.items()} | facts


def claims(header):
    found = {}
    for name, text in re.findall(r"^#define (\w+)(?: (.*))?$", header, re.M):
        if name in NOT_HARDWARE:
            continue
        kind, _, arguments = text.removesuffix(")").rpartition("(")
        values = arguments.removesuffix("u").split(", ")
        if kind == "INTERRUPT":
            name = values.pop(0)
        found[name] = (kind or "VALUE", *(int(value, 0) for value in values))
    return found


def wrong_names(header, facts):
    return [name for name, claim in claims(header).items() if facts.get(name) != claim]


@pytest.fixture(scope="module")
def facts(pico_sdk, stm32_svd_archive):
    with zipfile.ZipFile(stm32_svd_archive) as archive:
        stm32 = svd_facts(archive.read("STM32F41x.svd"))
    return {
        "pico": svd_facts((pico_sdk / "src/rp2040/hardware_regs/RP2040.svd").read_bytes()),
        "stm32f4": stm32,
    }


@pytest.mark.slow
@pytest.mark.parametrize("board", BOARDS)
def test_every_definition_equals_the_svd(facts, board):
    header, core = (board_sources(BOARDS[board])[name] for name in HEADERS)
    assert len(claims(header)) > 100
    assert wrong_names(header, facts[board]) == []
    # ST's file leaves out the core, whose registers are the same on both.
    assert wrong_names(core, facts["pico"]) == []


@pytest.mark.slow
def test_a_wrong_address_field_value_or_interrupt_is_noticed(facts):
    header = board_sources(BOARDS["pico"])["board/registers.h"]
    for right, wrong in [
        ("0x4004c010", "0x4004c014"),
        ("FIELD(16, 5)", "FIELD(16, 4)"),
        (" 36u", " 35u"),
        ("20)", "21)"),
    ]:
        assert wrong_names(header.replace(right, wrong), facts["pico"])


@pytest.mark.slow
def test_registers_reached_by_arithmetic_are_where_the_drivers_expect(facts):
    def address(board, name):
        return facts[board][name][1]

    for pin in range(30):
        assert address("pico", f"PADS_BANK0_GPIO{pin}") == address("pico", "PADS_BANK0_GPIO0") + 4 * pin
        assert address("pico", f"IO_BANK0_GPIO{pin}_CTRL") == address("pico", "IO_BANK0_GPIO0_CTRL") + 8 * pin
    for index in range(4):
        clock_pad = address("pico", "PADS_QSPI_GPIO_QSPI_SCLK")
        assert address("pico", f"PADS_QSPI_GPIO_QSPI_SD{index}") == clock_pad + 4 * (index + 1)
    for register in ("PWR", "FBDIV_INT", "PRIM"):
        assert address("pico", f"PLL_USB_{register}") - address("pico", f"PLL_SYS_{register}") == 0x4000
    for port in "ABC":
        assert address("stm32f4", f"GPIO{port}_PUPDR") - address("stm32f4", f"GPIO{port}_MODER") == 12
    for rank in range(6):
        assert facts["stm32f4"][f"ADC1_SQR3_SQ{rank + 1}"] == ("FIELD", 5 * rank, 5)
    assert facts["stm32f4"]["ADC1_SQR2_SQ7"] == ("FIELD", 0, 5)


@pytest.mark.parametrize("board", BOARDS)
def test_no_driver_names_a_register_outside_the_checked_headers(board):
    drivers = {name: text for name, text in board_sources(BOARDS[board]).items() if name not in HEADERS}
    assert len(drivers) > 10
    assert [name for name, text in drivers.items() if re.search(r"REGISTER\(|0x[45de]\w{7}\b", text)] == []
