"""Times `ets`, `theta` and `arima` beside statsforecast's AutoETS, AutoTheta and AutoARIMA.

    python benches/statsforecast_peer.py [SERIES]

Both fit 1,000 generated monthly series of 96 rows, on every core, and forecast the next 12 with intervals. We are timed
as a whole `train --evaluate` process, with its baselines, scores, plots and report. statsforecast is timed on its
`forecast` call alone, once it is warm.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from harness import binary, run
from statsforecast import StatsForecast
from statsforecast.models import AutoARIMA, AutoETS, AutoTheta

ROWS, HORIZON = 96, 12
PEERS = {"ets": AutoETS, "theta": AutoTheta, "arima": AutoARIMA}


def sales(series: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    months = ROWS + HORIZON
    season = 1 + rng.uniform(0, 0.3, (series, 1)) * np.sin(
        np.arange(months) * np.pi / 6 + rng.uniform(0, 6, (series, 1))
    )
    level = rng.uniform(50, 500, (series, 1)) * np.exp(rng.normal(0.002, 0.02, (series, months)).cumsum(1))
    values = level * season * rng.normal(1, 0.04, (series, months))
    ids = [f"s{at}" for at in range(series)]
    index = pd.MultiIndex.from_product(
        [ids, pd.date_range("2015-01", periods=months, freq="MS")], names=["unique_id", "ds"]
    )
    return pd.Series(values.ravel().round(2), index, name="y").reset_index()


def main(series: int) -> None:
    binary()
    table = sales(series)
    past = table.groupby("unique_id").head(ROWS)
    print("kind     ours, s   statsforecast, s   ratio   our MAE   theirs")
    with tempfile.TemporaryDirectory() as scratch:
        table.to_csv(Path(scratch, "sales.csv"), index=False)
        for kind, peer in PEERS.items():
            config = Path(scratch, f"{kind}.toml")
            config.write_text(f"""
                data = {{ path = "sales.csv", target = "y", season = 12 }}
                split = {{ test = {HORIZON}, horizon = {HORIZON} }}
                models.ours.kind = "{kind}"
            """)
            started = time.perf_counter()
            our_error = run("train", "--evaluate", "--config", config, "--out", Path(scratch, kind))["models"]["ours"][
                "mae"
            ]
            ours = time.perf_counter() - started
            forecaster = StatsForecast([peer(season_length=12, alias="peer")], freq="MS", n_jobs=-1)
            forecaster.forecast(df=past.head(2 * ROWS), h=HORIZON, level=[80, 95])
            started = time.perf_counter()
            made = forecaster.forecast(df=past, h=HORIZON, level=[80, 95])
            theirs = time.perf_counter() - started
            their_error = made.merge(table).eval("peer - y").abs().mean()
            print(
                f"{kind:<6} {ours:>9.2f} {theirs:>18.2f} {theirs / ours:>7.1f} {our_error:>9.2f} {their_error:>8.2f}",
                flush=True,
            )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000)
