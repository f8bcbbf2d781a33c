"""Calls into the official toolkits. It runs in .venv-toolkits: `python official.py FUNCTION ARGUMENT...` prints JSON.

The toolkits download whatever seems to be missing, so each call first makes its folder look complete.
"""

import json
import sys
from contextlib import redirect_stdout
from pathlib import Path

COMMAND = "from followspot.evaluation.trax import serve; serve('spot:threads=1')"
STACK = """
experiments:
  baseline:
    type: supervised
    repetitions: 1
    skip_initialize: 5
    analyses:
      - {type: supervised_average_ar, sensitivity: 30}
      - {type: supervised_eao_score, low: %s, high: %s}
  unsupervised:
    type: unsupervised
    repetitions: 1
    analyses:
      - {type: average_accuracy}
"""


def _without_plots(experiment):
    experiment.plot_curves = lambda *_: None
    return experiment


def _otb(root, results):
    from got10k.datasets import OTB
    from got10k.experiments import ExperimentOTB

    for name in OTB._OTB__otb15_seqs:
        Path(root, name).mkdir(exist_ok=True)
    experiment = _without_plots(ExperimentOTB(root, report_dir=f"{root}-reports"))
    experiment.result_dir = results
    return experiment


def score_otb(root, results, *trackers):
    report = _otb(root, results).report(trackers)
    return {
        name: [each["overall"]["success_score"], each["overall"]["precision_score"]] for name, each in report.items()
    }


def run_otb(root, results):
    from followspot.evaluation.got10k import Got10kTracker

    _otb(root, results).run(Got10kTracker("spot", name="spot", threads=1))
    return score_otb(root, results, "spot")


def score_got10k(root, results, tracker):
    from got10k.experiments import ExperimentGOT10k

    experiment = _without_plots(ExperimentGOT10k(root, "val", report_dir=f"{root}-reports"))
    experiment.result_dir = results
    overall = experiment.report([tracker])[tracker]["overall"]
    return [overall["ao"], overall["sr"]]


def run_got10k_vot(folder):
    """Returns the box that each sequence is started from."""
    from got10k.experiments import ExperimentVOT

    from followspot.evaluation.got10k import Got10kTracker

    _list_sequences(folder)
    experiment = ExperimentVOT(
        f"{folder}/sequences", 2018, False, "supervised", f"{folder}/got10k", f"{folder}/reports"
    )
    experiment.run(Got10kTracker(name="spot", threads=1))
    dataset = experiment.dataset
    return {name: dataset._corner2rect(dataset[name][1])[0].tolist() for name in dataset.seq_names}


def _list_sequences(folder):
    names = sorted(each.name for each in Path(folder, "sequences").iterdir() if each.is_dir())
    Path(folder, "sequences", "list.txt").write_text("\n".join(names))


def _workspace(folder, name, low=100, high=356):
    from vot.workspace import Workspace

    _list_sequences(folder)
    Path(folder, "stack.yaml").write_text(STACK % (low, high))
    Path(folder, "config.yaml").write_text("registry: [trackers.ini]\nstack: stack.yaml\n")
    Path(folder, "trackers.ini").write_text(f"[{name}]\nprotocol = traxpython\ncommand = {COMMAND}\n")
    return Workspace.load(folder)


def score_vot(folder, name, low=100, high=356):
    from vot.analysis.processor import AnalysisProcessor

    workspace = _workspace(folder, name, low, high)
    tracker = workspace.registry[name]
    AnalysisProcessor._context.analysis_processor = None  # its cache would answer a second call
    figures = {}
    for experiment in workspace.stack:
        if Path(folder, "results", name, experiment.identifier).is_dir():
            rows = [
                analysis.run(experiment, [tracker], list(workspace.dataset))[0, 0] for analysis in experiment.analyses
            ]
            if experiment.identifier == "baseline":
                figures |= {
                    "accuracy": rows[0][0],
                    "robustness": rows[0][1],
                    "reliability": rows[0][2][0],
                    "eao": rows[1][0],
                }
            else:
                figures["ao"] = rows[0][0]
    return figures


def run_vot(folder):
    workspace = _workspace(folder, "spot")
    for experiment in workspace.stack:
        for sequence in workspace.dataset:
            experiment.execute(workspace.registry["spot"], sequence)


def f_score(file):
    """From lists of overlaps and confidences, through the toolkit's thresholds and curves."""
    import numpy as np
    from vot.analysis import longterm
    from vot.region import Rectangle, Special

    runs = json.loads(Path(file).read_text())
    thresholds = longterm.determine_thresholds([value for run in runs for value in run["confidence"]], 100)

    class Truth:
        size = (1000, 1000)

        def __init__(self, boxes):
            self.groundtruth = lambda: [Rectangle(*box) if box else Special(0) for box in boxes]

    curves = [
        longterm.compute_tpr_curves(
            [Rectangle(*box) for box in run["boxes"]], run["confidence"], Truth(run["truth"]), thresholds
        )
        for run in runs
    ]
    precision, recall = np.mean(curves, 0)
    return (2 * precision * recall / (precision + recall)).max()


if __name__ == "__main__":
    with redirect_stdout(sys.stderr):
        answer = globals()[sys.argv[1]](*sys.argv[2:])
    print(json.dumps(answer, default=float))
