"""Settings for a process that trains."""

import ctypes
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # From glibc's malloc.h.
LEAST_OWN_PAGES, MOST_FROM_HEAP = 2**20, 2**25  # Bytes. Left alone, glibc's threshold rises to the second.


def let_idle_threads_sleep() -> None:
    """Before torch is imported. Threads that spin take cores from the 8-bit products."""
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")


@contextmanager
def without_holes() -> Iterator[None]:
    """Copies of weights leave 1.3 GB of holes in glibc's heap with the 3B. Pages of their own are given back."""
    mallopt = ctypes.CDLL(None).mallopt if platform.libc_ver()[0] == "glibc" else lambda *_: 0
    mallopt(M_MMAP_THRESHOLD, LEAST_OWN_PAGES)
    try:
        yield
    finally:
        mallopt(M_MMAP_THRESHOLD, MOST_FROM_HEAP)  # Activations are quicker from the heap.
        mallopt(M_TRIM_THRESHOLD, 8 * MOST_FROM_HEAP)
