"""Assembles a model into a freestanding C library."""

import re
from pathlib import Path

import hifrelay.firmware
from hifrelay.base.errors import InputError
from hifrelay.codegen import layout
from hifrelay.codegen.classifiers import VOTE_ONE
from hifrelay.codegen.compiler import INCLUDE
from hifrelay.codegen.features import feature_set
from hifrelay.codegen.model import QUIET_CLASS, Model
from hifrelay.codegen.settings import Settings, lower_settings
from hifrelay.codegen.templating import comment_text, render

CORE = Path(hifrelay.firmware.__file__).parent / "core"
_COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)
_OUR_NAME = re.compile(r"\b(hif|HIF)(_\w*)")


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
    sources = dict(sorted(sources.items()))
    return sources if prefix == "hif" else _with_prefix(sources, prefix, model)


def _add_included_core(sources: dict[str, str]) -> None:
    """Bring in each hand-written module that is included, so that a library holds only what it uses."""
    pending = list(sources.values())
    while pending:
        for header in INCLUDE.findall(pending.pop()):
            for path in CORE.glob(f"{Path(header).stem}.[ch]"):
                if path.name not in sources:
                    sources[path.name] = path.read_text()
                    pending.append(sources[path.name])


def _with_prefix(sources: dict[str, str], prefix: str, model: Model) -> dict[str, str]:
    """Comments are renamed too, except where they quote a user's name, such as the class `hif_dry`."""
    code = _COMMENT.sub(" ", "\n".join([*sources, *sources.values()]))
    in_code = set(re.findall(r"\w+", code))
    taken = in_code - set(re.findall(r"(?:\.|->)(\w+)", code))  # a struct's member clashes with nothing
    names = (*model.classes, *model.members, *(feature.name for feature in model.features))
    quoted = set(re.findall(r"\w+", comment_text(" ".join(names)))) - in_code

    def renamed(found: re.Match[str]) -> str:
        if found[0] in quoted:
            return found[0]
        name = (prefix if found[1] == "hif" else prefix.upper()) + found[2]
        if name in taken and not _OUR_NAME.match(name):
            raise InputError(f"prefix {prefix!r}: the library already has a {name}; choose another")
        return name

    return {_OUR_NAME.sub(renamed, name): _OUR_NAME.sub(renamed, text) for name, text in sources.items()}
