"""Estimates Cortex-M4 cycles from the timings in Arm's technical reference manual.

Memory is taken to have no wait states, which is what the STM32's flash cache aims at.
"""

from capstone import CS_ARCH_ARM, CS_MODE_MCLASS, CS_MODE_THUMB, Cs

from hifrelay.hil.counting import Program

REFILL_CYCLES = 2  # after a taken branch: 1 to 3
DIVIDE_CYCLES = 12  # 2 to 12


def straight_cycles(code: bytes) -> int:
    """A load's second cycle is hidden when another single load or store follows."""
    cycles, loading = 0, False
    for _, _, name, operands in Cs(CS_ARCH_ARM, CS_MODE_THUMB | CS_MODE_MCLASS).disasm_lite(code, 0):
        single = name.startswith(("ldr", "str")) and not name.startswith(("ldrd", "strd"))
        if single:
            indexed = name.startswith("str") and "," in operands.partition("[")[2] and "#" not in operands
            cycles += (2 if name.startswith("ldr") or indexed else 1) - loading
        elif name.startswith(("ldrd", "strd")):
            cycles += 3
        elif name.startswith(("ldm", "stm", "push", "pop")):
            cycles += 2 + operands.partition("{")[2].count(",")
        elif name.startswith(("sdiv", "udiv")):
            cycles += DIVIDE_CYCLES
        else:
            cycles += 2 if name.startswith(("mla", "mls", "tbb", "tbh")) else 1
        loading = single and name.startswith("ldr")
    return cycles


class CycleCounter:
    """Adds up `cycles` over all that `program` runs from now on."""

    def __init__(self, program: Program) -> None:
        self.cycles = 0
        self._program = program
        self._block_cycles: dict[tuple[int, int], int] = {}
        self._next_address = 0
        program.on_block(self._count)

    def _count(self, address: int, size: int) -> None:
        if (address, size) not in self._block_cycles:
            self._block_cycles[address, size] = straight_cycles(self._program.read(address, size))
        self.cycles += self._block_cycles[address, size] + REFILL_CYCLES * (address != self._next_address)
        self._next_address = address + size
