"""The Pico, on rp2040js. The scripts in `pico/` run from the user's cache, beside the package they import."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hifrelay.base.files import cache_dir
from hifrelay.codegen.boards import PICO
from hifrelay.codegen.cache import cached, content_key
from hifrelay.codegen.compiler import run_tool, write_sources
from hifrelay.codegen.image import Image
from hifrelay.hil.emulators.observation import Emulator, Observation, Pins
from hifrelay.hil.emulators.process import Child, guarded, on_terminal
from hifrelay.hil.tools import NODE, NPM

_SCRIPTS = Path(__file__).with_name("pico")


def version() -> str:
    return str(json.loads((_SCRIPTS / "package.json").read_text())["dependencies"]["rp2040js"])


def _sources() -> dict[str, str]:
    return {path.name: path.read_text(encoding="utf-8") for path in _SCRIPTS.glob("*.js*")}


def install_folder() -> Path:
    return cache_dir("rp2040js") / content_key(_sources())


def install() -> Path:
    """Fetch the pinned rp2040js on first use."""

    def fetch(folder: Path) -> None:
        write_sources(_sources(), folder)
        options = ("--ignore-scripts", "--prefer-offline", "--no-audit", "--no-fund")
        run_tool([NPM.require(), "ci", *options], folder)

    folder = install_folder()
    return cached(folder.parent.name, folder.name, fetch)


def _command(image: Image, codes: Path, **options: object) -> list[str]:
    options |= {"flash": str(image.bin.absolute()), "codes": str(codes), "inputs": PICO.adc_inputs}
    return [NODE.require(), str(install() / "main.js"), json.dumps(options)]


@contextmanager
def serve(image: Image, codes: Path) -> Iterator[tuple[Child, Emulator]]:
    def command(serial_fd: int) -> list[str]:
        return _command(image, codes, serialFd=serial_fd, translate=True)

    with on_terminal(command, codes.parent) as (child, url):
        yield child, Emulator(url, f"rp2040js {version()} (emulated)")


def observe(
    image: Image,
    codes: Path,
    seconds: float,
    hang_at_frame: int | None,
    timeout_s: float,
    translate: bool = False,
) -> Observation:
    """By default rp2040js runs every instruction itself, so the cycle counts are its own."""
    command = _command(image, codes, seconds=seconds, hangAtFrame=hang_at_frame, translate=translate)
    with guarded(command, codes.parent) as child:
        seen = json.loads(child.finish(timeout_s))
    pins = [Pins(*change) for change in seen["pins"]]
    return Observation(pins, seen["resets"], seen["busyCycles"], seen["flashMisses"], seen["stackBytes"])
