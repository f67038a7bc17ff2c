"""Our default LSTM beside neuralforecast's, for error and for time, on the same test rows.

    python benches/neural_forecast.py FOLDER [CASE ...] [--steps N]

FOLDER holds the CSV files that CASES names. neuralforecast keeps its defaults but for the window,
and is timed without its start-up; we are timed as a whole `train --evaluate` process. Its
forecasts are scored by our `score` command. --steps cuts its 1,000 training steps short, which
shows its pace on a slow machine but not its error.
"""

import argparse
import logging
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import torch
from harness import binary, run
from neuralforecast import NeuralForecast
from neuralforecast.models import LSTM


class Case(NamedTuple):
    target: str
    test: int
    horizon: int
    season: int
    peer_window: int


CASES = {
    "nikkei_225": Case("Open", 100, 1, 1, 5),
    "air_passengers": Case("Passengers", 24, 1, 12, 24),
    "ETTh1": Case("OT", 1440, 24, 24, 96),
    "m4_hourly_40": Case("y", 48, 48, 24, 96),
}


def peer(data: Path, case: Case, folder: Path, steps: int) -> tuple[float, float, float]:
    table = pd.read_csv(data)
    if "unique_id" not in table:
        table = pd.DataFrame({"unique_id": "series", "ds": range(len(table)), "y": table[case.target]})
    started = time.perf_counter()
    model = LSTM(
        h=case.horizon,
        input_size=case.peer_window,
        max_steps=steps,
        # Its default schedule, which release 3.3 cannot build by itself on PyTorch 2.16.
        lr_scheduler=torch.optim.lr_scheduler.StepLR,
        lr_scheduler_kwargs={"step_size": 10**8, "gamma": 0.5},
        enable_progress_bar=False,
        enable_model_summary=False,
        logger=False,
    )
    forecasts = NeuralForecast([model], freq=1).cross_validation(table, n_windows=None, test_size=case.test)
    elapsed = time.perf_counter() - started
    forecasts.to_csv(folder / "peer.csv", index=False)
    table.to_csv(folder / "history.csv", index=False)
    history = ("--history", folder / "history.csv", "--season", case.season)
    scores = run("score", folder / "peer.csv", *history, "--out", folder)["models"]["LSTM"]
    return scores["mae"], scores["mase"], elapsed


def ours(data: Path, case: Case, folder: Path) -> tuple[float, float, float]:
    (folder / "bench.toml").write_text(f"""
        models.lstm.kind = "lstm"
        split = {{ test = {case.test}, horizon = {case.horizon} }}
        [data]
        target = "{case.target}"
        {f"season = {case.season}" if case.season > 1 else ""}
        {'series = "unique_id"' if case.target == "y" else ""}
    """)
    started = time.perf_counter()
    result = run("train", "--fresh", "--evaluate", "--config", folder / "bench.toml", "--data", data, "--out", folder)
    return result["models"]["lstm"]["mae"], result["models"]["lstm"]["mase"], time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    parser.add_argument("--steps", type=int, default=1000)
    options = parser.parse_args()
    logging.disable(logging.INFO)
    binary()
    for name in options.cases:
        for label, contender in (("ours", ours), ("neuralforecast", partial(peer, steps=options.steps))):
            with tempfile.TemporaryDirectory() as folder:
                mae, mase, elapsed = contender(options.folder / f"{name}.csv", CASES[name], Path(folder))
            print(f"{name:<16} {label:<15} MAE {mae:9.3f}  MASE {mase:6.3f}  {elapsed:6.1f} s", flush=True)


if __name__ == "__main__":
    main()
