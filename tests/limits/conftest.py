import math
import resource
import signal
import time
from contextlib import contextmanager

import psutil
import pytest


@pytest.fixture
def capped():
    """Within it, this process fails the test once it has used so much more CPU time or memory."""

    @contextmanager
    def capped(seconds=5, megabytes=200):
        caps = {
            resource.RLIMIT_CPU: math.ceil(time.process_time()) + seconds,
            resource.RLIMIT_DATA: psutil.Process().memory_info().data + (megabytes << 20),
        }
        before = {kind: resource.getrlimit(kind) for kind in caps}
        handler = signal.signal(signal.SIGXCPU, lambda *_: pytest.fail(f"it took over {seconds} s of CPU time"))
        try:
            for kind, cap in caps.items():
                resource.setrlimit(kind, (cap, before[kind][1]))
            yield
        finally:
            for kind in caps:
                resource.setrlimit(kind, before[kind])
            signal.signal(signal.SIGXCPU, handler)

    return capped
