"""Assembles a model into a freestanding C library."""

import re
from pathlib import Path

import hifrelay.firmware
from hifrelay.base.errors import InputError
from hifrelay.codegen import layout
from hifrelay.codegen.classifiers import VOTE_ONE
from hifrelay.codegen.features import feature_set
from hifrelay.codegen.model import QUIET_CLASS, Model
from hifrelay.codegen.settings import Settings, lower_settings
from hifrelay.codegen.templating import render

CORE = Path(hifrelay.firmware.__file__).parent / "core"
_INCLUDE = re.compile(r'#include "(\w+)\.h"')


def library_sources(model: Model, settings: Settings | None = None, prefix: str = "hif") -> dict[str, str]:
    """File names and their text. Libraries with different prefixes link into one program."""
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,30}", prefix):
        raise InputError(f"prefix {prefix!r}: use lower-case letters, digits and _, starting with a letter")
    features = feature_set(model.feature_set)
    selected = {feature.name: index for index, feature in enumerate(model.features)}
    context = {
        "model": model,
        "features": features,
        "layout": layout,
        "decision": layout.decision_members(model),
        "decision_bytes": layout.decision_dtype(model).itemsize,
        "defaults": lower_settings(settings or Settings(), model.front_end),
        "feature_slots": {feature.name: selected.get(feature.name, -1) for feature in features.computable},
        "class_index": {name: index for index, name in enumerate(model.classes)},
        "quiet_class": QUIET_CLASS,
        "vote_one": VOTE_ONE,
    }
    sources = {
        name: render(f"{name}.j2", **context) for name in ("hif_model.h", "hif_model.c", "hif_relay.h")
    }
    sources["hif_relay.c"] = (CORE / "hif_relay.c").read_text()
    if model.classifier:
        sources |= model.classifier.emit(model)
    if features.generated and model.front_end:
        sources |= features.generated(model.front_end, model.features)
    _add_included_core(sources)
    return {_rename(name, prefix): _rename(text, prefix) for name, text in sorted(sources.items())}


def _add_included_core(sources: dict[str, str]) -> None:
    """Bring in each hand-written module that is included, so that a library holds only what it uses."""
    pending = list(sources.values())
    while pending:
        for module in _INCLUDE.findall(pending.pop()):
            for path in CORE.glob(f"{module}.[ch]"):
                if path.name not in sources:
                    sources[path.name] = path.read_text()
                    pending.append(sources[path.name])


def _rename(text: str, prefix: str) -> str:
    return re.sub(r"\bHIF_", f"{prefix.upper()}_", re.sub(r"\bhif_", f"{prefix}_", text))
