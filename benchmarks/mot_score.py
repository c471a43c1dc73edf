"""Prints HOTA, MOTA and IDF1 as JSON, by TrackEval: mot_score.py SEQUENCES RESULTS, with RESULTS/<sequence>.txt."""

import configparser
import contextlib
import json
import sys
from pathlib import Path

import trackeval


def length_of(sequence: Path) -> int:
    info = configparser.ConfigParser()
    info.read(sequence / "seqinfo.ini")
    return info.getint("Sequence", "seqLength")


def score(truth: Path, results: Path) -> dict[str, float]:
    lengths = {sequence.name: length_of(sequence) for sequence in truth.iterdir()}
    folders = {"GT_FOLDER": str(truth), "TRACKERS_FOLDER": str(results.parent), "TRACKERS_TO_EVAL": [results.name]}
    benchmark = "MOT17" if min(lengths).startswith("MOT17") else "MOT15"
    layout = {"TRACKER_SUB_FOLDER": "", "SKIP_SPLIT_FOL": True, "BENCHMARK": benchmark, "SEQ_INFO": lengths}
    silent = {"OUTPUT_SUMMARY": False, "OUTPUT_DETAILED": False, "PLOT_CURVES": False, "LOG_ON_ERROR": None}
    metrics = [trackeval.metrics.HOTA(), trackeval.metrics.CLEAR(), trackeval.metrics.Identity()]
    report, _ = trackeval.Evaluator(silent).evaluate([trackeval.datasets.MotChallenge2DBox(folders | layout)], metrics)
    total = report["MotChallenge2DBox"][results.name]["COMBINED_SEQ"]["pedestrian"]
    shares = {"HOTA": total["HOTA"]["HOTA"].mean(), "MOTA": total["CLEAR"]["MOTA"], "IDF1": total["Identity"]["IDF1"]}
    return {name: 100 * float(share) for name, share in shares.items()}


if __name__ == "__main__":
    with contextlib.redirect_stdout(sys.stderr):
        figures = score(Path(sys.argv[1]), Path(sys.argv[2]))
    print(json.dumps(figures))
