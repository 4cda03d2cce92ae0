"""The real clocks, even in a test that freezes time.

freezegun replaces the functions of `time` in every module that has imported them, but not inside a partial.
"""

import time
from functools import partial

#: For durations, and for the time of day.
clock = partial(time.perf_counter)
date = partial(time.time)
