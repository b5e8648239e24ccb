import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
import torch
from rich.progress import Progress

from sonocue_train import cluster
from sonocue_train.fit import fit


class Batch(NamedTuple):
    x: torch.Tensor


def numbered(number):
    return torch.randn(64, 32, generator=torch.Generator().manual_seed(number))


def train(path, inputs=numbered, steps=400):
    torch.manual_seed(0)
    model = torch.nn.Linear(32, 32)

    def loss_of(batch):
        return (model(batch.x) - batch.x / 2).square().mean()

    fit(model, lambda n: Batch(inputs(n)), loss_of, steps, path, Progress(disable=True), "")
    return model.weight.detach()


def test_an_interrupted_fit_ends_where_an_unbroken_one_does(tmp_path):
    def failing_at(step):
        def inputs(number):
            if number == step:
                raise KeyboardInterrupt
            return numbered(number)

        return inputs

    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "broken", failing_at(250))
    resumed = train(tmp_path / "broken", failing_at(100))  # it would fail again if it began afresh
    assert torch.equal(resumed, train(tmp_path / "unbroken"))
    assert (resumed - torch.eye(32) / 2).abs().max() < 0.2


def test_two_processes_learn_what_one_does_from_both_their_batches(tmp_path):
    torchrun = [Path(sys.executable).with_name("torchrun"), "--standalone", "--nproc-per-node=2"]
    subprocess.run(
        [*torchrun, "--local-addr=127.0.0.1", __file__, tmp_path / "two"],
        env=os.environ | {"CUDA_VISIBLE_DEVICES": ""},
        check=True,
        timeout=300,
    )
    two = torch.load(tmp_path / "two")["model"]["weight"]
    both = train(tmp_path / "both", lambda n: torch.cat([numbered(2 * n), numbered(2 * n + 1)]), 30)
    alone = train(tmp_path / "alone", lambda n: numbered(2 * n), 30)
    assert (two - both).norm() < 0.2 * (two - alone).norm()


if __name__ == "__main__":
    with cluster.joined():
        train(Path(sys.argv[1]), steps=30)
