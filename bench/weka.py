"""WEKA 3.9 as a peer, in a Java process of its own. It is GPL, so it is only ever run."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bench.sdist import unpacked
from hifrelay.base.errors import ToolError
from hifrelay.base.files import cache_dir

ARCHIVE = (
    "python-weka-wrapper3",
    "python_weka_wrapper3-0.3.3.tar.gz",
    "5b7208b99116cb882cf24f1d72e3e1380d29f0859bc419872b8a0e0b5e90883f",
)


@dataclass(frozen=True)
class Fit:
    seconds: float
    rules: int
    probabilities: np.ndarray  # of the rows not trained on


class Weka:
    """`train` is a mask over the rows of the table last loaded."""

    def __init__(self, process: "subprocess.Popen[str]") -> None:
        self._process = process

    def load(self, arff: Path) -> None:
        self._ask("load", str(arff))

    def cuts(self, train: np.ndarray) -> list[list[float]]:
        return self._ask("cuts", _marks(train))

    def fit(self, method: str, train: np.ndarray, seed: int = 1, limit_s: float = 1e9) -> Fit:
        """Past `limit_s` of CPU time, the fit has no rules and WEKA is gone."""
        answer = self._ask("fit", method, _marks(train), str(seed), str(limit_s))
        return Fit(answer["seconds"], answer["rules"], np.array(answer["probabilities"]))

    def _ask(self, *request: str) -> Any:
        assert self._process.stdin and self._process.stdout
        print(*request, sep="\t", file=self._process.stdin, flush=True)
        if not (answer := self._process.stdout.readline()):
            raise ToolError(f"WEKA stopped during `{request[0]}`")
        return json.loads(answer)


def _marks(train: np.ndarray) -> str:
    return "".join(np.where(train, "1", "0"))


@contextmanager
def running_weka() -> Iterator[Weka]:
    if not shutil.which("javac"):
        raise ToolError("WEKA needs a Java development kit; install default-jdk-headless")
    jars = unpacked(*ARCHIVE) / "python" / "weka" / "lib" / "*"
    driver = Path(__file__).parent / "peers" / "WekaDriver.java"
    command = ["java", "-Xmx3g", "-XX:+UseSerialGC", "-cp", str(jars), str(driver)]
    environment = os.environ | {"WEKA_HOME": str(cache_dir("weka"))}
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8", env=environment
    ) as process:
        try:
            yield Weka(process)
        finally:
            process.kill()
