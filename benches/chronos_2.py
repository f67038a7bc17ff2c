"""Sets `pretrained` and `auto` beside Chronos-2, in accuracy and in time, on the same forecasts.

    python benches/chronos_2.py FOLDER

FOLDER holds `tasks.tsv` (task, horizon, season, windows, known) and `data/TASK.csv` (unique_id, ds, y). Each task's last
windows are its test. All run on every core, and all are given the columns whose future is known.

Chronos-2 is timed on its forecasts alone, once it is loaded and warm, from the latest 2,048 rows. We are timed twice:
through the library, on fitting, forecasting and scoring beside the baselines (`examples/time_suite.rs`), and as a whole
`train --evaluate` process, which also reads the file, and writes its models, plots and report.
"""

import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from chronos import Chronos2Pipeline
from harness import ROOT, binary, run

OURS = {"pretrained": 'kind = "pretrained"\nfinetune = false', "auto": 'kind = "auto"'}
CONTEXT = 2048


@dataclass
class Task:
    path: Path
    horizon: int
    season: int
    windows: int
    series: dict[str, np.ndarray]
    known: dict[str, pd.DataFrame]

    def inputs(self) -> list[dict[str, object]]:
        """Chronos-2's, by series and then by window."""
        inputs: list[dict[str, object]] = []
        for name, values in self.series.items():
            known = {column: own.to_numpy(np.float32) for column, own in self.known[name].items()}
            for end in range(len(values) - self.windows * self.horizon, len(values), self.horizon):
                past = slice(max(end - CONTEXT, 0), end)
                inputs.append(
                    {
                        "target": values[past].astype(np.float32),
                        "past_covariates": {column: own[past] for column, own in known.items()},
                        "future_covariates": {column: own[end : end + self.horizon] for column, own in known.items()},
                    }
                )
        return inputs

    def config(self, model: str) -> str:
        season = f"season = {self.season}" if self.season > 1 else ""
        return f"""
            [data]
            path = '{self.path}'
            target = "y"
            series = "unique_id"
            date = "ds"
            {season}
            known = {list(next(iter(self.known.values())))}
            [split]
            test = {self.windows * self.horizon}
            horizon = {self.horizon}
            stride = {self.horizon}
            [models.ours]
            point = "median"
            {model}
        """

    def scores(self, forecasts: np.ndarray) -> dict[str, float]:
        """`forecasts` are [series and window, step, (low, point, high)], with the 80% interval's bounds."""
        test = self.windows * self.horizon
        actual = np.concatenate([values[-test:] for values in self.series.values()])
        pasts = [values[:-test] for values in self.series.values()]
        scale = np.repeat([np.abs(past[self.season :] - past[: -self.season]).mean() for past in pasts], test)
        low, point, high = forecasts.reshape(-1, 3).T
        miss = np.maximum(np.maximum(low - actual, actual - high), 0)
        return {
            "mase": np.mean(np.abs(actual - point) / scale),
            "winkler": np.mean((high - low + 10 * miss) / scale),
            "coverage": np.mean(miss == 0),
        }


def ours(task: Task, model: str, scratch: Path) -> dict[str, float]:
    config = scratch / "task.toml"
    config.write_text(task.config(model))
    started = time.perf_counter()
    run("train", "--fresh", "--evaluate", "--config", config, "--out", scratch / "out")
    process = time.perf_counter() - started
    timer = Path(binary()).parent / "examples" / "time_suite"
    seconds = float(subprocess.run([timer, config], capture_output=True, check=True).stdout)
    made = pd.read_csv(scratch / "out/predictions.csv", dtype={"series": str}).groupby("series")
    forecasts = [made.get_group(name)[["ours-lo-80", "ours", "ours-hi-80"]] for name in task.series]
    return task.scores(np.concatenate(forecasts)) | {"seconds": seconds, "process": process}


def chronos(task: Task, pipeline: Chronos2Pipeline) -> dict[str, float]:
    inputs = task.inputs()
    started = time.perf_counter()
    quantiles, _ = pipeline.predict_quantiles(inputs, task.horizon, quantile_levels=[0.1, 0.5, 0.9])
    seconds = time.perf_counter() - started
    return task.scores(torch.cat(quantiles).numpy()) | {"seconds": seconds}


def main(folder: Path) -> None:
    subprocess.run(["cargo", "build", "--quiet", "--example", "time_suite"], cwd=ROOT, check=True)
    pipeline = Chronos2Pipeline.from_pretrained("amazon/chronos-2", device_map="cpu")
    pipeline.predict_quantiles([torch.arange(100.0)], 5)
    rows = []
    for entry in pd.read_csv(folder / "tasks.tsv", sep="\t", keep_default_na=False).itertuples():
        path = folder / f"data/{entry.task}.csv"
        table = pd.read_csv(path, dtype={"unique_id": str})
        series = {name: own.y.to_numpy(float) for name, own in table.groupby("unique_id", sort=False)}
        columns = entry.known.split(",") if entry.known else []
        known = {name: own[columns] for name, own in table.groupby("unique_id", sort=False)}
        task = Task(path, entry.horizon, entry.season, entry.windows, series, known)
        with tempfile.TemporaryDirectory() as scratch:
            results = {name: ours(task, model, Path(scratch)) for name, model in OURS.items()}
        results["chronos-2"] = chronos(task, pipeline)
        rows += [{"task": entry.task, "model": name} | result for name, result in results.items()]
    table = pd.DataFrame(rows)
    print(table.round(3).to_string(index=False))
    by_model = table.groupby("model")
    errors = np.exp(np.log(table[["mase", "winkler"]]).groupby(table.model).mean())
    summary = [errors / errors.loc["chronos-2"], by_model.coverage.mean(), by_model[["seconds", "process"]].sum()]
    print("\nErrors are geometric means, relative to Chronos-2's.")
    print(pd.concat(summary, axis=1).round(3).to_string())


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
