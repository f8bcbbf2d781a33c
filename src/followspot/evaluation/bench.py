"""A whole benchmark: every tracker on every sequence under every protocol, then the timing pass."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

from followspot.datasets import Sequence
from followspot.errors import InputError
from followspot.evaluation import cache, results, timing
from followspot.evaluation.entrants import Entrant
from followspot.evaluation.runs import Run, play
from followspot.evaluation.scores import Trial
from followspot.evaluation.splicing import splice
from followspot.evaluation.summary import BACKWARDS, LONG_TERM, RESETS, Failure, Findings
from followspot.jobs import Outcome, run_jobs

Watch = Callable[[Iterator[Outcome], int, str], Iterable[Outcome]]  # shows progress: outcomes, how many, of what


@dataclass(frozen=True)
class Plan:
    entrants: list[Entrant]
    protocols: list[str]
    sequences: list[Sequence]
    dataset: list[Sequence]  # all of it, so that the long-term test is the same for any choice of sequences
    cache_folder: Path
    fresh: bool = False
    workers: int | None = None
    ray: str | None = None


class _Job(NamedTuple):
    entrant: Entrant
    key: str
    protocol: str
    sequence: Sequence
    file: Path


def tracker_keys(entrants: list[Entrant]) -> dict[str, str]:
    """Also creates each tracker once, so that a wrong option is refused before any long work."""
    cache.forget_files()
    with redirect_stdout(sys.stderr):
        for entrant in entrants:
            entrant.build()
    return {entrant.label: cache.tracker_key(entrant) for entrant in entrants}


def _work(job: _Job) -> tuple[Run, cache.Stamps]:
    if job.entrant.is_users:
        cache.watch_files()
    elif cache.tracker_key(job.entrant) != job.key:
        raise InputError("the worker found other code, weights or libraries than the benchmark began with")
    run = play(job.entrant.build(), job.sequence, resets=job.protocol == RESETS)
    return run, cache.files_used() if job.entrant.is_users else {}


def _jobs(plan: Plan, keys: dict[str, str], findings: Findings) -> Iterator[_Job]:
    for protocol in plan.protocols:
        for sequence in plan.sequences:
            try:
                if protocol == LONG_TERM:
                    sequence = splice(sequence, plan.dataset)
                elif protocol == BACKWARDS:
                    sequence = sequence.backwards()
                name = f"{protocol}-{cache.sequence_key(sequence)}.npz"
            except InputError as error:
                findings.failures.append(Failure(protocol, "every tracker", sequence.name, str(error)))
                continue
            for entrant in plan.entrants:
                key = keys[entrant.label]
                yield _Job(entrant, key, protocol, sequence, plan.cache_folder / key / name)


def measure_accuracy(plan: Plan, keys: dict[str, str], findings: Findings, watch: Watch) -> None:
    jobs = list(_jobs(plan, keys, findings))
    runs = {job.file: None if plan.fresh else cache.recall(job.file) for job in jobs}
    # The longest go first, so that no core is left with one of them at the end.
    waiting = sorted((job for job in jobs if runs[job.file] is None), key=lambda job: -len(job.sequence))
    title = f"Tracking ({len(jobs) - len(waiting)} done earlier)" if len(waiting) < len(jobs) else "Tracking"
    for outcome in watch(run_jobs(_work, waiting, workers=plan.workers, ray=plan.ray), len(waiting), title):
        job = outcome.job
        if outcome.error is None:
            cache.store(job.file, *outcome.value)
            runs[job.file] = outcome.value[0]
        else:
            findings.failures.append(Failure(job.protocol, job.entrant.label, job.sequence.name, outcome.error))
    findings.trials = {protocol: {label: [] for label in findings.trackers} for protocol in plan.protocols}
    for job in jobs:
        if (run := runs[job.file]) is not None:
            findings.trials[job.protocol][job.entrant.label].append(Trial(job.sequence, [run]))


def measure_speed(plan: Plan, findings: Findings, watch: Watch, *, every_frame: bool) -> None:
    """On the first protocol's sequences, in one local process, with nothing else of ours running."""
    finished = {label: trials for label, trials in findings.trials[plan.protocols[0]].items() if trials}
    sets = [{trial.sequence for trial in trials} for trials in finished.values()]
    common = [trial.sequence for trial in next(iter(finished.values()), []) if all(trial.sequence in s for s in sets)]
    if not common:
        return
    windows = timing.plan([each for each in plan.entrants if each.label in finished], common, every_frame=every_frame)
    timed = []
    for outcome in watch(run_jobs(timing.time_window, windows, workers=1), len(windows), "Timing"):
        if outcome.error is None:
            timed.append((outcome.job, outcome.value))
        else:
            findings.failures.append(Failure("timing", "every tracker", outcome.job.sequence.name, outcome.error))
    findings.speed = timing.speeds(timed)


def claim(folder: Path, overwrite: bool) -> Path:
    """The cache inside the output folder. A benchmark renews its own results there, and nobody else's."""
    cache_folder = folder / ".bench-cache"
    taken = [name for name in ("report.html", "report.json", "results", *results.LAYOUTS) if (folder / name).exists()]
    if taken and not cache_folder.is_dir() and not overwrite:
        raise InputError(f"{folder / taken[0]} exists and is not from bench; give --overwrite or another folder")
    try:
        cache_folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=cache_folder).close()
    except OSError as error:
        raise InputError(f"cannot write in {folder}: {error.strerror}") from None
    return cache_folder


def save_results(folder: Path, plan: Plan, keys: dict[str, str], findings: Findings, layout: str | None) -> None:
    for entrant in plan.entrants:
        for form in {None, layout}:
            destination = folder / (form or "results") / entrant.folder
            results.clear_if_stale(destination, None if entrant.is_users else keys[entrant.label])
            for protocol, trials in findings.trials.items():
                results.save(destination, protocol, plan.sequences, trials[entrant.label], form)
