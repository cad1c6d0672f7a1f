import os
import time
from contextlib import closing

from ls_tempura.processes import ProcessPool


def test_a_process_that_keeps_much_between_jobs_is_not_replaced():
    def keep():
        os.kept = b"x" * 350_000_000
        time.sleep(1.1)  # loky looks at most once a second

    with closing(ProcessPool()) as pool:
        first = pool.submit(os.getpid).result()
        pool.submit(keep).result()
        assert pool.submit(os.getpid).result() == first
