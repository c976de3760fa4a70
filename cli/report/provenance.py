"""The command, seeds, hashes and versions that are needed to repeat a result."""

import hashlib
import json
import platform
import shlex
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path

from hifrelay.cli.report.page import Facts, Section
from hifrelay.codegen.image import Image
from hifrelay.codegen.model import Model
from hifrelay.codegen.settings import Settings
from hifrelay.host.reading.folders import files_of

Fact = tuple[str, object]

PACKAGES = ("hifrelay", "numpy", "scipy", "numba", "scikit-learn", "soxr", "ziglang")


def sha256(paths: Iterable[Path]) -> str:
    """Of the files' bytes, one after another."""
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()


def model_facts(model: Model, settings: Settings | None) -> list[Fact]:
    facts: list[Fact] = [
        ("Model hash", model.hash),
        ("Model", f"{', '.join(model.members)} on {len(model.features)} {model.feature_set} features"),
        ("Trained with", json.dumps(model.provenance, ensure_ascii=False)),
    ]
    if model.front_end:
        facts.append(("Front end", json.dumps(model.front_end.model_dump(exclude_none=True))))
        facts.append(("Settings", json.dumps((settings or Settings()).model_dump(exclude_none=True))))
    return facts


def data_facts(path: Path, data: object, name: str = "Data") -> list[Fact]:
    facts: list[Fact] = [(name, path), (f"{name} SHA-256", sha256([path]))]
    if study := getattr(data, "settings", None):
        facts[0] = (
            name,
            f"{path}: study {study['name']}, seed {study['seed']}, {study['per_class']} a class",
        )
    if listed := getattr(data, "paths", None):
        facts.append(("Listed files' SHA-256", sha256(file for each in listed for file in files_of(each))))
    return facts


def image_facts(images: Iterable[Image]) -> list[Fact]:
    return [(f"{image.board} .bin SHA-256", sha256([image.bin])) for image in images]


def repeat_section(arguments: Sequence[str], facts: Iterable[Fact]) -> Section:
    versions = [f"Python {platform.python_version()}", *(f"{name} {version(name)}" for name in PACKAGES)]
    pairs = [("Command", shlex.join(["hifrelay", *arguments])), *facts, ("Versions", ", ".join(versions))]
    return Section("How to repeat it", [Facts(pairs)])
