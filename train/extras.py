"""Heavy libraries that are installed only on request."""

from importlib import import_module
from typing import Any

from hifrelay.base.errors import ToolError


def import_extra(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except (ImportError, OSError) as error:
        raise ToolError(f"{module} cannot be loaded ({error}): pip install 'hifrelay[{extra}]'") from None
