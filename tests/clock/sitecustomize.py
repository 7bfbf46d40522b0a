"""Sets the clock of every Python process that a test starts to `TEST_NOW`, from where it goes on ticking."""

import os
import sys

# A hook is left alone: tests count its imports, and it reads the clock only to stamp its log.
if os.environ.get("TEST_NOW") and not sys.orig_argv[1].endswith("learnings-hook"):
    sys.modules["pytest"] = None  # or time-machine would import it, for its fixture
    import time_machine

    del sys.modules["pytest"]
    time_machine.travel(float(os.environ["TEST_NOW"])).start()
