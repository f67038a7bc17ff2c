"""What the benchmarks share: building and running the program, and timing it."""

import json
import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent


def binary() -> str:
    """The program as `cargo run` builds it, unless LSTM_FORECAST names another build."""
    if "LSTM_FORECAST" not in os.environ:
        subprocess.run(["cargo", "build", "--quiet"], cwd=ROOT, check=True)
        os.environ["LSTM_FORECAST"] = str(ROOT / "target" / "debug" / "lstm-forecast")
    return os.environ["LSTM_FORECAST"]


def run(*arguments: object) -> Any:
    """Runs one command, and returns its JSON result."""
    command = [binary(), *map(str, arguments), "--json", "--quiet"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return json.loads(done.stdout)


def seconds(work: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started
