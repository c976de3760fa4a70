"""Compiles the solver's and the learners' inner loops with numba.

A function that only other loops call takes numba's `register_jitable` instead. It then gets no wrapper for
Python and no cache file of its own, which shortens the first run.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba import njit


def compiled(function: Callable[..., Any], /, **options: Any) -> Any:
    """Kept beside the source, or in the user's cache if that is read-only, or else only for this run."""
    options["no_cfunc_wrapper"] = True
    dispatcher: Any = njit(**options)(function)
    with suppress(RuntimeError):  # numba found no folder to write to
        dispatcher.enable_caching()
    return dispatcher
