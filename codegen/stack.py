"""An upper bound on the stack, from the machine code, so that it covers the compilers' own helpers too."""

import re
import struct
from bisect import bisect_right
from dataclasses import dataclass, field

from capstone import CS_ARCH_ARM, CS_MODE_MCLASS, CS_MODE_THUMB, Cs

from hifrelay.base.errors import ToolError
from hifrelay.codegen.linked import Linked, Symbol

# Eight saved registers, and up to four bytes of alignment.
EXCEPTION_FRAME_BYTES = 36
_RESET, _FIRST_FAULT, _SYSTICK = 1, 2, 15

_NUMBER = r"(0x[0-9a-f]+|\d+)"
_BRANCH = re.compile(rf"(?:bl?(?:[a-z]{{2}})?(?:\.w)? |cbn?z \w+, )#{_NUMBER}$")
_INDIRECT = re.compile(r"blx\w* \w+$|bx\w* (?!lr)")
_PUSH = re.compile(r"(?:push\S*|stmdb\S* sp!,) \{(.*)\}")
_LOWER_SP = re.compile(rf"sub\S* sp, (?:sp, )?#{_NUMBER}$|str.*\[sp, #-{_NUMBER}\]!")
_ADD_TO_SP = re.compile(r"add\S* sp, (?:sp, )?([a-z]\w+)$")
_LOAD_LITERAL = re.compile(rf"ldr\S* (\w+), \[pc, #{_NUMBER}\]")
_MOVE_HALF = re.compile(rf"mov([wt]) (\w+), #{_NUMBER}")
_UNBOUNDED = re.compile(r"sub\S* sp, |vpush")
# A linker's stub for a call between flash and RAM.
_STUB = re.compile(r"__\w*Thunk_|__\w+_veneer$")


@dataclass
class _Function:
    frame_bytes: int = 0
    targets: set[int] = field(default_factory=set)
    constants: set[int] = field(default_factory=set)
    calls_indirectly: bool = False


def _scan(linked: Linked, symbol: Symbol, end: int) -> _Function:
    """Every push in the function is counted, whichever path it is on."""
    function = _Function()
    registers: dict[str, int] = {}
    for start, code in linked.code(symbol.address, end):
        for address, _, name, operands in Cs(CS_ARCH_ARM, CS_MODE_THUMB | CS_MODE_MCLASS).disasm_lite(
            code, start
        ):
            text = f"{name} {operands}"
            if found := _BRANCH.match(text):
                target = int(found[1], 0)
                if not symbol.address <= target < end or (name == "bl" and target == symbol.address):
                    function.targets.add(target)
            elif found := _PUSH.match(text):
                function.frame_bytes += 4 * len(found[1].split(","))
            elif found := _LOWER_SP.match(text):
                function.frame_bytes += int(found[1] or found[2], 0)
            elif found := _ADD_TO_SP.match(text):
                # A large Cortex-M0+ frame adds a negative literal.
                function.frame_bytes += max(0, -registers.pop(found[1], 0))
            elif found := _LOAD_LITERAL.match(text):
                literal = linked.read((address + 4 & ~3) + int(found[2], 0), 4)
                registers[found[1]] = int.from_bytes(literal, "little", signed=True)
                function.constants.add(registers[found[1]])
            elif found := _MOVE_HALF.match(text):
                half = int(found[3], 0)
                registers[found[2]] = (
                    half if found[1] == "w" else half << 16 | registers.get(found[2], 0) & 0xFFFF
                )
                function.constants.add(registers[found[2]])
            elif _INDIRECT.match(text):
                function.calls_indirectly = True
            elif _UNBOUNDED.match(text):
                raise ToolError(f"the stack has no bound: {symbol.name} has `{text}`")
            else:
                registers.pop(operands.partition(",")[0], None)
    if _STUB.match(symbol.name):
        return _Function(function.frame_bytes, {constant & ~1 for constant in function.constants})
    return function


def worst_stack_bytes(linked: Linked) -> int:
    """The deepest call chain from reset, then the deepest interrupt on top of it, then a fault."""
    starts = sorted(linked.functions)
    ends = {
        start: start + linked.functions[start].size if linked.functions[start].size else following
        for start, following in zip(starts, [*starts[1:], starts[-1]], strict=True)
    }
    functions = {start: _scan(linked, linked.functions[start], ends[start]) for start in starts}

    # A call through a pointer may reach any function whose address the image holds, vectors and stubs aside.
    table = linked.objects["vectors"]
    skipped = [range(start, ends[start]) for start in starts if _STUB.match(linked.functions[start].name)]
    skipped.append(range(table.address, table.address + table.size))
    held = {constant for function in functions.values() for constant in function.constants}
    held |= {
        word
        for address, word in linked.words()
        if word - 1 in functions and not any(address in span for span in skipped)
    }
    pointed_to = {start for start in starts if start + 1 in held}

    depths: dict[int, int] = {}

    def depth_bytes(address: int, chain: tuple[int, ...] = ()) -> int:
        start = starts[bisect_right(starts, address) - 1]
        if start in chain:
            raise ToolError(f"the stack has no bound: {linked.functions[start].name} is recursive")
        if start not in depths:
            function = functions[start]
            targets = function.targets | (pointed_to if function.calls_indirectly else set())
            deepest = max((depth_bytes(target, (*chain, start)) for target in targets), default=0)
            depths[start] = function.frame_bytes + deepest
        return depths[start]

    def handler_bytes(handlers: tuple[int, ...]) -> int:
        return EXCEPTION_FRAME_BYTES + max(depth_bytes(handler) for handler in handlers if handler)

    vectors = struct.unpack(f"<{table.size // 4}I", linked.read(table.address, table.size))
    return (
        depth_bytes(vectors[_RESET])
        + handler_bytes(vectors[_SYSTICK:])
        + handler_bytes(vectors[_FIRST_FAULT:_SYSTICK])
    )
