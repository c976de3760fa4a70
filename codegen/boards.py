"""The boards that images are built for. Each has a folder of its name under `firmware/boards/`."""

from dataclasses import dataclass

from hifrelay.base.errors import InputError

KIB = 1024


@dataclass(frozen=True)
class Board:
    name: str
    title: str
    cpu: str
    clock_hz: int
    flash_address: int
    flash_bytes: int
    ram_bytes: int
    adc_inputs: int


PICO = Board("pico", "Raspberry Pi Pico", "cortex-m0plus", 125_000_000, 0x10000000, 2048 * KIB, 256 * KIB, 3)
# The smallest flash of the family, so that an image fits any STM32F405 or STM32F407.
STM32F4 = Board("stm32f4", "STM32F405/407", "cortex-m4", 168_000_000, 0x08000000, 512 * KIB, 128 * KIB, 7)

BOARDS = {board.name: board for board in (PICO, STM32F4)}


def find_board(name: str) -> Board:
    if name.lower() not in BOARDS:
        raise InputError(f"board: {name!r} is not one of {', '.join(BOARDS)}")
    return BOARDS[name.lower()]
