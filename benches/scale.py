"""Times every command as a whole process on generated data, at a size and at ten times it.

Peak memory comes from GNU time.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from harness import binary


def measure(label: str, arguments: str) -> None:
    started = time.perf_counter()
    command = ["time", "--format", "%M", binary(), *arguments.split(), "--quiet"]
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, check=True)
    megabytes = int(done.stderr.split()[-1]) / 1024
    print(f"{label:<22} {arguments:<86} {time.perf_counter() - started:7.2f} s {megabytes:6.0f} MB", flush=True)


def prices(rows: int, frequency: str, seed: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    close = 1000 * np.exp(rng.normal(0, 0.001, rows).cumsum())
    opening = close * np.exp(rng.normal(0, 0.0005, rows))
    columns = {"Open": opening, "High": np.maximum(opening, close) + 1, "Low": np.minimum(opening, close) - 1}
    dates = pd.date_range("2000-01-03", periods=rows, freq=frequency, name="Date")
    return pd.DataFrame(columns | {"Close": close, "Volume": rng.integers(1, 10**6, rows)}, index=dates).round(2)


def experiment(label: str, data: str, test: int) -> None:
    Path("c.toml").write_text(f"""
        data = {{ path = "data.csv", target = "close"{data} }}
        split.test = {test}
        backtest.folds = 2
        models.lstm.kind = "lstm"
        models.linear.kind = "linear"
        tune = {{ model = "linear", window = [5, 10], folds = 1 }}
    """)
    shutil.rmtree("outputs", ignore_errors=True)
    measure(label, "inspect data.csv")
    measure(label, "init data.csv")
    for command in ("train", "evaluate", "forecast", "backtest --set trading.cost_bp=5", "tune"):
        measure(label, f"{command} -c c.toml")
    measure(label, "score outputs/c/predictions.csv --history data.csv")


def long_series(rows: int) -> None:
    table, label = prices(rows, "min", 0), f"{rows:,} rows"
    table.to_csv("data.csv")
    table.to_parquet("data.parquet")
    measure(label, "inspect data.parquet")
    experiment(label, "", rows // 10)
    table.rename(columns={"Close": "actual"}).to_csv("forecasts.csv")
    measure(label, "score forecasts.csv")
    measure(label, "frechet fit data.csv --predictors Volume,Open --response Close")


def panel(series: int) -> None:
    tables = {f"s{seed}": prices(2500, "B", seed) for seed in range(series)}
    label = f"{series:,} series of 2,500"
    pd.concat(tables, axis="columns", names=["Ticker", "Price"], sort=True).to_csv("tickers.csv")
    measure(label, "inspect tickers.csv")
    pd.concat(tables, names=["Ticker"]).to_csv("data.csv")
    experiment(label, ', series = "Ticker"', 100)


def monthly(series: int) -> None:
    rng = np.random.default_rng(0)
    season = 1 + 0.2 * np.sin(np.arange(60) * np.pi / 6 + rng.uniform(0, 6, (series, 1)))
    sales = rng.uniform(50, 500, (series, 1)) * season * np.exp(rng.normal(0, 0.03, (series, 60)).cumsum(1))
    months = pd.date_range("2019-01", periods=60, freq="MS")
    index = pd.MultiIndex.from_product([[f"s{at}" for at in range(series)], months], names=["id", "date"])
    pd.Series(sales.ravel().round(1), index, name="sales").to_csv("data.csv")
    measure(f"{series:,} series of 60", "forecast data.csv --set models.forecast.kind=pretrained")


def shops(series: int) -> None:
    """Two years of daily sales, with four weeks of planned promotions."""
    rng = np.random.default_rng(0)
    days = pd.date_range("2023-01-01", periods=758)
    promotion = rng.random((series, len(days))) < 0.1
    week = np.array([1, 1, 1.1, 1.2, 1.5, 1.8, 0.6])[days.day_of_week]
    sales = rng.poisson(rng.uniform(5, 100, (series, 1)) * week * (1 + 0.4 * promotion)).astype(float)
    sales[:, -28:] = np.nan
    index = pd.MultiIndex.from_product([[f"s{at}" for at in range(series)], days], names=["id", "date"])
    columns = {"sales": sales.ravel(), "promotion": promotion.ravel().astype(int)}
    table = pd.DataFrame(columns | {"region": np.repeat(np.arange(series) % 5, len(days))}, index)
    table.to_csv("data.csv")
    label = f"{series:,} shops of 730"
    measure(label, "forecast data.csv --out plain --horizon 28")
    measure(label, "forecast data.csv --out known --known promotion --holidays US")
    measure(label, "forecast data.csv --out known --known promotion --holidays US --totals horizon,region")
    table.fillna(10).to_csv("data.csv")
    measure(label, "track data.csv --out known")


def meters(series: int) -> None:
    """Two years of daily readings."""
    days = pd.date_range("2023-01-01", periods=730)
    readings = np.random.default_rng(0).gamma(9, 2, (series, len(days))).cumsum(1)
    index = pd.MultiIndex.from_product([[f"m{at}" for at in range(series)], days], names=["meter", "date"])
    pd.Series(readings.ravel().round(1), index, name="reading").to_csv("data.csv")
    measure(f"{series:,} meters of 730", f"forecast data.csv --out meters-{series} --horizon 28")


def lone_series(rows: int, frequency: str, season: int) -> None:
    """Demand with a season and a level that wanders."""
    rng = np.random.default_rng(0)
    shape = 1 + 0.2 * np.sin(np.arange(rows) * 2 * np.pi / season)
    demand = 500 * shape * np.exp(rng.normal(0, 0.005, rows).cumsum()) * rng.normal(1, 0.05, rows)
    dates = pd.date_range("2012-01-01", periods=rows, freq=frequency, name="date")
    pd.Series(demand.round(1), dates, name="demand").to_csv("data.csv")
    measure(f"{rows:,} rows, {frequency}", f"forecast data.csv --out lone-{rows}")


def steady_load(hours: int) -> None:
    """A day, a week and a year with little noise, on which the LSTM improves for as long as it may train."""
    times = pd.date_range("2016-01-01", periods=hours, freq="h", name="time")
    seasons = 10 * np.sin(times.hour * np.pi / 12) + 8 * (times.day_of_week < 5) + 9 * np.sin(times.day_of_year / 58.1)
    load = 100 + seasons.to_numpy() + np.random.default_rng(0).normal(0, 2, hours)
    pd.Series(load.round(2), times, name="load").to_csv("data.csv")
    measure(f"{hours:,} steady hours", f"forecast data.csv --out steady-{hours}")


if __name__ == "__main__":
    binary()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        lone_series(144, "MS", 12)
        for days in (700, 1_500, 3_000):
            lone_series(days, "D", 7)
        for hours in (8_760, 17_520):
            lone_series(hours, "h", 24)
            steady_load(hours)
        for factor in map(int, sys.argv[1:] or (1, 10)):
            long_series(100_000 * factor)
            panel(100 * factor)
            monthly(10_000 * factor)
            shops(50 * factor)
            meters(50 * factor)
