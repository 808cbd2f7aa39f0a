"""The one place that decides how kernels compile.

Kernels release the GIL and run on a thread pool. numba's own `parallel=True` aborts on concurrent
calls under one threading layer and isn't fork-safe under another.
"""

import logging
from collections.abc import Callable
from typing import Any

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

log = logging.getLogger(__name__)


class _QuickCache(FunctionCache):
    """Loads machine code with numba's runtime alone.

    numba's own cache first sets up the whole compiler, which is a fifth of a small command's time.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use, and keep the result on disk wherever a cache folder is writable."""
    compiled = numba.njit(function, nogil=True, error_model="numpy")
    try:
        compiled._cache = _QuickCache(function)  # type: ignore[attr-defined]
    except RuntimeError:
        log.debug("No writable cache folder for %s.", function.__name__)
    return compiled


#: For small helpers. A call that passes an array counts references to it, which costs more than they do.
inlined: Any = numba.njit(forceinline=True, error_model="numpy")


class _CompileNotice(event.Listener):
    """Explains the pause, once. numba sends this event only when its cache has missed."""

    told = False

    def on_start(self, started: event.Event) -> None:
        if not self.told and started.data["dispatcher"].py_func.__module__.startswith(__package__):
            self.told = True
            log.warning("Compiling kernels for this machine. Each is compiled once, on its first use.")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
