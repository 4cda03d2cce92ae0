"""How long this process has been alive, for the time that passes before any plugin is loaded."""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path

#: Of the fields that follow the program's name in /proc/PID/stat: the clock ticks from boot to its start.
_START_TIME_FIELD = 19


def process_age() -> float:
    """Linux tells it to a hundredth of a second. psutil is off by up to a whole one."""
    if sys.platform == "linux":
        with suppress(OSError, ValueError, IndexError):
            fields = Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()
            started = int(fields[_START_TIME_FIELD]) / os.sysconf("SC_CLK_TCK")
            age = time.clock_gettime(time.CLOCK_BOOTTIME) - started
            if started > 0 and age > 0:  # a sandbox may make up either
                return age
    return time.process_time()  # a start is mostly computing, so this comes close
