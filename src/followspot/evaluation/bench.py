"""A whole benchmark: every tracker on every sequence under every protocol, then the timing pass and the report."""

import functools
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, NamedTuple

from followspot.datasets import Sequence
from followspot.errors import InputError, choose
from followspot.evaluation import cache, results, timing
from followspot.evaluation.adapters import TrackerSpec
from followspot.evaluation.predictions import Prediction, predict
from followspot.evaluation.report import write_report
from followspot.evaluation.scores import Trial
from followspot.evaluation.splicing import splice
from followspot.evaluation.summary import BACKWARDS, LONG_TERM, ONE_PASS, PROTOCOLS, RESETS, Findings, Selection
from followspot.jobs import Job, Outcome, run_jobs
from followspot.video import Progress

_CACHE = ".bench-cache"


class _Task(NamedTuple):
    spec: TrackerSpec
    key: str
    protocol: str
    sequence: Sequence
    file: Path


@dataclass(frozen=True)
class Benchmark:
    """The options of `followspot bench`. `progress` takes a stage's title, and gives what that stage reports to."""

    selection: Selection
    specs: list[TrackerSpec]
    folder: Path
    protocols: list[str] | None = None
    timing: str = "sample"
    layout: str | None = None
    workers: int | None = None
    ray: str | None = None
    fresh: bool = False
    overwrite: bool = False
    progress: Callable[[str], AbstractContextManager[Progress | None]] = lambda title: nullcontext()

    def run(self) -> Findings:
        """Writes the results and the report. Whatever can be refused is, before any long work."""
        every_frame = choose("timing", self.timing, {"sample": False, "all": True, "off": None})
        is_vot = all(sequence.benchmark == "vot" for sequence in self.selection.everything)
        protocols = self.protocols or ([ONE_PASS, RESETS] if is_vot else [ONE_PASS])
        for name in protocols:
            choose("protocol", name, PROTOCOLS)
        if self.layout and not set(protocols) & set(held := choose("layout", self.layout, results.LAYOUTS).folders):
            raise InputError(f"the {self.layout} layout holds only {' and '.join(held)} results")
        with redirect_stdout(sys.stderr):
            keys = {spec.label: cache.tracker_key(spec) for spec in self.specs}
        self._claim_folder()

        findings = Findings(self.selection, list(keys), {name: {label: [] for label in keys} for name in protocols})
        self._measure_accuracy(keys, findings)
        self._save_results(keys, findings)
        if every_frame is not None:
            self._measure_speed(findings, every_frame)
        write_report(self.folder / "report.html", findings, overwrite=True)
        return findings

    def _claim_folder(self) -> None:
        """A benchmark renews its own results there, and nobody else's."""
        names = "report.html", "report.json", "results", *results.LAYOUTS
        taken = [self.folder / name for name in names if (self.folder / name).exists()]
        if taken and not (self.folder / _CACHE).is_dir() and not self.overwrite:
            raise InputError(f"{taken[0]} exists and is not from bench; give `overwrite` or another folder")
        try:
            (self.folder / _CACHE).mkdir(parents=True, exist_ok=True)
            TemporaryFile(dir=self.folder / _CACHE).close()
        except OSError as error:
            raise InputError(f"cannot write in {self.folder}: {error.strerror}") from None

    def _tasks(self, keys: dict[str, str], findings: Findings) -> Iterator[_Task]:
        for protocol in findings.trials:
            for sequence in self.selection.chosen:
                try:
                    if protocol == LONG_TERM:  # from the whole dataset, so that any selection meets the same test
                        sequence = splice(sequence, self.selection.everything)
                    elif protocol == BACKWARDS:
                        sequence = sequence.backwards()
                    name = f"{protocol}-{cache.sequence_key(sequence)}.npz"
                except InputError as error:
                    findings.add_failure(protocol, "every tracker", sequence.name, str(error))
                    continue
                for spec, key in zip(self.specs, keys.values(), strict=True):
                    yield _Task(spec, key, protocol, sequence, self.folder / _CACHE / key / name)

    def _measure_accuracy(self, keys: dict[str, str], findings: Findings) -> None:
        tasks = list(self._tasks(keys, findings))
        done = {task.file: None if self.fresh else cache.recall(task.file) for task in tasks}
        # The longest go first, so that no core is left with one of them at the end.
        waiting = sorted((task for task in tasks if done[task.file] is None), key=lambda task: -len(task.sequence))
        findings.reused = len(tasks) - len(waiting)
        for outcome in self._run_jobs("Tracking", _predict, waiting, self.workers, self.ray):
            task = outcome.job
            if outcome.error is None:
                cache.store(task.file, outcome.value)
                done[task.file] = outcome.value
            else:
                findings.add_failure(task.protocol, task.spec.label, task.sequence.name, outcome.error)
        for task in tasks:
            if (prediction := done[task.file]) is not None:
                findings.trials[task.protocol][task.spec.label].append(Trial(task.sequence, [prediction]))

    def _measure_speed(self, findings: Findings, every_frame: bool) -> None:
        """On the first protocol's sequences, in one local process, with nothing else of ours running."""
        first = next(iter(findings.trials.values()))
        finished = {label: [trial.sequence for trial in trials] for label, trials in first.items() if trials}
        sets = list(map(set, finished.values()))
        if not (common := [each for each in next(iter(finished.values()), []) if all(each in done for done in sets)]):
            return
        windows = timing.choose_windows([spec for spec in self.specs if spec.label in finished], common, every_frame)
        timed = []
        for outcome in self._run_jobs("Timing", timing.time_window, windows, 1, None):
            if outcome.error is None:
                timed.append((outcome.job, outcome.value))
            else:
                findings.add_failure("timing", "every tracker", outcome.job.sequence.name, outcome.error)
        findings.speed = timing.speeds(timed)

    def _save_results(self, keys: dict[str, str], findings: Findings) -> None:
        for spec in self.specs:
            for layout in {None, self.layout}:
                destination = self.folder / (layout or "results") / spec.folder
                results.clear_if_stale(destination, keys[spec.label])
                for protocol, trials in findings.trials.items():
                    results.save(destination, protocol, self.selection.chosen, trials[spec.label], layout)

    def _run_jobs(
        self, title: str, work: Callable[[Job], Any], jobs: list[Job], workers: int | None, ray: str | None
    ) -> Iterator[Outcome[Job]]:
        with self.progress(title) as progress:
            progress = progress or (lambda *_: None)
            progress(0, len(jobs))
            for done, outcome in enumerate(run_jobs(work, jobs, workers=workers, ray=ray), 1):
                yield outcome
                progress(done, len(jobs))


@functools.cache
def _key_in_worker(label: str) -> str:
    return cache.tracker_key(TrackerSpec.parse(label))


def _predict(task: _Task) -> Prediction:
    if not task.spec.is_users and _key_in_worker(task.spec.label) != task.key:
        raise InputError("the worker found other code, weights or libraries than the benchmark began with")
    return predict(task.spec.build(), task.sequence, resets=task.protocol == RESETS)
