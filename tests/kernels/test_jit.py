"""How kernels are compiled and cached."""

import subprocess
import sys

SCRIPT = """
import sys
import numpy as np
from generator.kernels.random import hashed
print(hashed(np.uint64(1), np.arange(3)), "numba.np.npyimpl" in sys.modules)
"""


def test_a_cached_kernel_runs_without_the_compiler(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    first, second = (subprocess.check_output([sys.executable, "-c", SCRIPT], text=True) for _ in range(2))
    assert first.endswith("True\n")
    assert second == first.replace("True", "False")
