"""The STM32F405 on Renode: the clocks, pins and watchdog that QEMU lacks, and our model of the ADC."""

import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hifrelay.base.errors import ToolError
from hifrelay.codegen.boards import STM32F4
from hifrelay.codegen.image import Image
from hifrelay.codegen.linked import Linked
from hifrelay.hil.emulators.observation import Emulator, Observation, Pins
from hifrelay.hil.emulators.process import Child, guarded
from hifrelay.hil.tools import RENODE

START_TIMEOUT_S = 120
CRYSTAL_HZ = 8_000_000

_FAILURE = re.compile(
    r"(There was an error|Could not (compile|tokenize)|No such command|Errors during).*", re.S
)
_MODELS = Path(__file__).with_name("stm32f4")

# Every file is named relative to the script, so no user's path is ever read as a command.
_SET_UP = f"""\
include $ORIGIN/peripherals.cs
mach create
machine LoadPlatformDescription $ORIGIN/board.repl
macro reset
\"\"\"
    sysbus LoadBinary $ORIGIN/image.bin {STM32F4.flash_address:#x}
    cpu VectorTableOffset {STM32F4.flash_address:#x}
\"\"\"
runMacro $reset
sampler Load "codes.bin"
"""


def _conda_environment(program: str) -> dict[str, str]:
    """What activating its conda environment would set, so that having `renode` on the PATH is enough."""
    prefix = Path(program).resolve().parents[1]
    dotnet = prefix / "lib" / "dotnet"
    return {"CONDA_PREFIX": str(prefix), "DOTNET_ROOT": str(dotnet)} if dotnet.is_dir() else {}


@contextmanager
def _running(image: Image, folder: Path, crystal_hz: int, *commands: str) -> Iterator[Child]:
    shutil.copytree(_MODELS, folder, dirs_exist_ok=True)
    shutil.copyfile(image.bin, folder / "image.bin")
    (folder / "run.resc").write_text("\n".join([_SET_UP, f"crystal Hertz {crystal_hz}", *commands, ""]))
    # The console reads from a pipe; without it Renode would listen on the network.
    options = ("--disable-gui", "--console", "--plain", "--config", "renode.config")
    program = RENODE.require()
    environment = {**_conda_environment(program), "TMPDIR": str(folder)}
    with guarded([program, *options, "run.resc"], folder, environment=environment) as child:
        yield child


def _wait_for(child: Child, path: Path, timeout_s: float) -> None:
    """Renode waits at its prompt after a script fails, so its output is what shows a failure."""
    deadline = time.monotonic() + timeout_s
    while not path.exists():
        child.raise_if_failed()
        failure = _FAILURE.search(child.output())
        if failure or time.monotonic() > deadline:
            raise ToolError(f"renode: {failure[0][:1200] if failure else f'no result in {timeout_s:g} s'}")
        time.sleep(0.05)


@contextmanager
def serve(image: Image, codes: Path) -> Iterator[tuple[Child, Emulator]]:
    port = codes.with_name("port")
    commands = ('emulation CreateUartPtyTerminal "link" "port"', "connector Connect usart2 link", "start")
    with _running(image, codes.parent, CRYSTAL_HZ, *commands) as child:
        _wait_for(child, port, START_TIMEOUT_S)
        found = re.search(r"Renode, version (\d+\.\d+\.\d+)", child.output())
        yield child, Emulator(str(port), f"Renode {found[1]} (emulated)" if found else "Renode (emulated)")


def observe(
    image: Image,
    codes: Path,
    seconds: float,
    hang_at_frame: int | None,
    timeout_s: float,
    crystal_hz: int = CRYSTAL_HZ,
) -> Observation:
    """The hang is an endless loop written over `board_idle`; a reset reloads the flash."""
    functions = Linked(image.elf.read_bytes()).functions.values()
    idle = next(symbol for symbol in functions if symbol.name == "board_idle")
    commands = (
        f"sampler HangAddress {idle.address:#x}",
        f"sampler HangAtFrame {-1 if hang_at_frame is None else hang_at_frame}",
        f'emulation RunFor "{seconds:.6f}"',
        'probe Save "seen.txt"',
    )
    with _running(image, codes.parent, crystal_hz, *commands) as child:
        _wait_for(child, codes.with_name("seen.txt"), timeout_s)
    changes = {0.0: Pins(0.0, 0, False, False, False)}
    resets_s, busy_cycles = [], []
    for time_us, kind, *fields in map(str.split, codes.with_name("seen.txt").read_text().splitlines()):
        time_s = int(time_us) / 1e6
        if kind == "reset":
            resets_s.append(time_s)
        elif kind == "busy":
            busy_cycles = [int(total) for total in fields]
        else:
            # Pins that one write changes together are reported one by one; the last line has them all.
            changes[time_s] = Pins(time_s, int(fields[0]), *(level == "1" for level in fields[1:]))
    return Observation(list(changes.values()), resets_s, busy_cycles)
