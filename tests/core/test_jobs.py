import multiprocessing
import subprocess
import sys
import time

import pytest

from followspot.errors import InputError
from followspot.jobs import run_jobs


def test_failures_and_crashes_cost_only_their_own_job():
    jobs = ["1 + 1", "1 / 0", "__import__('os')._exit(3)", "2 + 2", "__import__('signal').raise_signal(9)", "3 + 3"]
    outcomes = {outcome.job: outcome for outcome in run_jobs(eval, jobs, workers=2)}
    assert [outcomes[job].value for job in jobs] == [2, None, None, 4, None, 6]
    assert outcomes[jobs[1]].error == "ZeroDivisionError: division by zero"
    assert "exit status 3" in outcomes[jobs[2]].error
    assert "Killed" in outcomes[jobs[4]].error


def test_outcomes_come_as_they_finish_and_closing_stops_the_rest():
    outcomes = run_jobs(time.sleep, [600, 0], workers=2)
    assert next(outcomes).job == 0
    outcomes.close()
    assert not multiprocessing.active_children()


def test_workers_end_with_a_parent_that_is_killed():
    job = "print('started', flush=True) or __import__('time').sleep(60)"
    code = f"from followspot.jobs import run_jobs; list(run_jobs(eval, [{job!r}]))"
    with subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.PIPE, text=True) as parent:
        assert parent.stderr.readline().startswith("started")
        parent.kill()
        parent.communicate(timeout=30)  # the pipe stays open for as long as a worker lives


def test_no_jobs_and_no_workers():
    assert not list(run_jobs(abs, []))
    with pytest.raises(InputError, match="at least 1"):
        list(run_jobs(abs, [1], workers=0))
