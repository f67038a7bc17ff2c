"""Times a training step (forward, backward, AdamW) here and in PyTorch, in turn.

    python benches/pytorch.py                        four shapes
    python benches/pytorch.py --whole nikkei.csv     the default `train` beside the same two models

We are timed as a whole `train` process, start-up and saving included. PyTorch is timed without
its start-up, with fused AdamW, denormals flushed and glibc's allocator tuned, on the better of one
and two threads. Each side's best round counts.
"""

import argparse
import csv
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from harness import binary, run, seconds

ALLOCATOR = {f"MALLOC_{name}_": str(1 << 30) for name in ("TRIM_THRESHOLD", "MMAP_THRESHOLD", "TOP_PAD")}


class Shape(NamedTuple):
    batch: int
    window: int
    inputs: int
    hidden: int
    head: int
    steps: int


SHAPES = {
    "article": Shape(987, 5, 4, 100, 50, 500),
    "small": Shape(64, 20, 4, 32, 0, 2000),
    "long": Shape(256, 60, 8, 128, 50, 100),
    "odd": Shape(100, 13, 3, 44, 0, 1500),
}


def train_in_pytorch(shape: Shape, threads: int, data: str) -> float:
    import torch

    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)
    inputs, targets = torch.randn(shape.batch, shape.window, shape.inputs), torch.randn(shape.batch, 1)
    if data:
        with open(data) as file:
            rows = [[float(cell) / 10_000 for cell in row[1:5]] for row in list(csv.reader(file))[1:]]
        prices = torch.tensor(rows)[:, : shape.inputs]
        inputs = prices.unfold(0, shape.window, 1).transpose(1, 2)[: shape.batch].contiguous()
        targets = prices[shape.window :, :1][: shape.batch]
    lstm = torch.nn.LSTM(shape.inputs, shape.hidden, batch_first=True)
    relu_layer = [torch.nn.Linear(shape.hidden, shape.head), torch.nn.ReLU()] if shape.head else []
    head = torch.nn.Sequential(*relu_layer, torch.nn.Linear(shape.head or shape.hidden, 1))
    optimizer = torch.optim.AdamW([*lstm.parameters(), *head.parameters()], fused=True)
    started = 0.0
    for step in range(-3, shape.steps):
        if step == 0:
            started = time.perf_counter()
        optimizer.zero_grad()
        torch.nn.functional.mse_loss(head(lstm(inputs)[1][0][0]), targets).backward()
        optimizer.step()
    return time.perf_counter() - started


def start_pytorch(shape: Shape, threads: int, data: str = "") -> "subprocess.Popen[str]":
    command = [sys.executable, __file__, "--whole", data, "--peer", *map(str, (threads, *shape))]
    return subprocess.Popen(command, env=os.environ | ALLOCATOR, stdout=subprocess.PIPE, text=True)


def finish(peer: "subprocess.Popen[str]") -> float:
    return float(peer.communicate()[0])


def write_experiment(folder: Path, shape: Shape) -> Path:
    names = [f"x{index}" for index in range(shape.inputs)]
    rows = [[f"{random.gauss(0, 1):.5f}" for _ in names] for _ in range(shape.batch + shape.window + 1)]
    (folder / "data.csv").write_text("\n".join(",".join(row) for row in [names, *rows]))
    config = folder / "bench.toml"
    config.write_text(f"""
        data = {{ path = "data.csv", target = "x0" }}
        split.test = 1
        [models.lstm]
        kind = "lstm"
        features = {names}
        window = {shape.window}
        scaling = {{ divide_by = 1 }}
        hidden = {shape.hidden}
        head = {[shape.head] if shape.head else []}
        epochs = {shape.steps}
        loss = "mse"
        batch_size = "full"
        learning_rate = 0.001
        schedule = "constant"
        clip = 0
        validation = 0
        ensemble = 1
    """)
    return config


def compare_steps(folder: Path, rounds: int) -> None:
    print("shape      ours, ms   PyTorch, ms   ratio")
    for name, shape in SHAPES.items():
        config, ours, theirs = write_experiment(folder, shape), [], []
        for _ in range(rounds):
            ours.append(seconds(run, "train", "--fresh", "--config", config, "--out", folder))
            theirs += [finish(start_pytorch(shape, threads)) for threads in (1, 2)]
        own, peer = (1e3 * min(times) / shape.steps for times in (ours, theirs))
        print(f"{name:<8} {own:>10.3f} {peer:>13.3f} {peer / own:>7.2f}", flush=True)


def compare_whole(folder: Path, data: str) -> None:
    """PyTorch gets a process a model, side by side on one thread each."""
    ours = seconds(run, "train", "--fresh", "--data", data, "--out", folder)
    models = [Shape(987, 5, inputs, 100, 50, 8000) for inputs in (1, 4)]
    theirs = max(map(finish, [start_pytorch(shape, 1, data) for shape in models]))
    print(f"whole train: ours {ours:.1f} s, PyTorch {theirs:.1f} s, ratio {theirs / ours:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--whole", metavar="FILE", default="")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--peer", type=int, nargs=7, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.peer:
        print(train_in_pytorch(Shape(*options.peer[1:]), options.peer[0], options.whole))
        return
    binary()
    with tempfile.TemporaryDirectory() as folder:
        if options.whole:
            compare_whole(Path(folder), options.whole)
        else:
            compare_steps(Path(folder), options.rounds)


if __name__ == "__main__":
    main()
