"""The epoch loop that encoders share: it resumes after a kill, and shrinks its batches to fit memory."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from trainer.devices import training_kernels
from trainer.errors import ServiceError
from trainer.reporting import Report

Item = TypeVar("Item")


def train_epochs(
    model: nn.Module,
    optimizer: torch.optim.Optimizer,
    batches: Callable[[int], Sequence[Sequence[Item]]],
    loss: Callable[[Sequence[Item]], Tensor],
    epochs: int,
    checkpoint_folder: Path,
    report: Report,
) -> None:
    """`batches(epoch)` lists an epoch's batches, and `loss` is the mean over any part of a batch.

    The learning rate rises over the first tenth of training, and then falls linearly to zero.
    """
    checkpoint = checkpoint_folder / "checkpoint.safetensors"
    peaks = [group["lr"] for group in optimizer.param_groups]
    largest = 1 << 30
    for epoch in range(_restore(model, optimizer, checkpoint), epochs):
        planned = batches(epoch)
        for step, batch in enumerate(planned):
            done = (epoch + (step + 0.5) / len(planned)) / epochs
            report(done, f"Training, epoch {epoch + 1} of {epochs}")
            for group, peak in zip(optimizer.param_groups, peaks, strict=True):
                group["lr"] = peak * min(done / 0.1, (1 - done) / 0.9)
            with training_kernels(next(model.parameters()).device):
                largest = _accumulate(optimizer, batch, loss, largest)
            if not nn.utils.clip_grad_norm_(model.parameters(), 5.0).isfinite():
                checkpoint.unlink(missing_ok=True)
                raise ServiceError("Training diverged, so the live version stays as it is.")
            optimizer.step()
        _save(model, optimizer, epoch + 1, checkpoint)


def _accumulate(
    optimizer: torch.optim.Optimizer,
    batch: Sequence[Item],
    loss: Callable[[Sequence[Item]], Tensor],
    largest: int,
) -> int:
    """Take the batch's gradient in parts of at most `largest`, and return the size that fitted."""
    while True:
        optimizer.zero_grad()
        try:
            for start in range(0, len(batch), largest):
                piece = batch[start : start + largest]
                (loss(piece) * len(piece) / len(batch)).backward()
            return largest
        except torch.OutOfMemoryError:
            largest = min(largest, len(batch)) // 2
            if not largest:
                raise


def _save(model: nn.Module, optimizer: torch.optim.Optimizer, epochs_done: int, path: Path) -> None:
    tensors = {f"model/{name}": weights for name, weights in model.state_dict().items()}
    for index, state in optimizer.state_dict()["state"].items():
        tensors |= {f"optimizer/{index}/{name}": value for name, value in state.items()}
    copies = {name: tensor.cpu().clone() for name, tensor in tensors.items()}
    save_file(copies | {"epochs": torch.tensor(epochs_done)}, path.with_suffix(".partial"))
    path.with_suffix(".partial").replace(path)


def _restore(model: nn.Module, optimizer: torch.optim.Optimizer, path: Path) -> int:
    if not path.exists():
        return 0
    tensors = load_file(path)
    model.load_state_dict({name: tensors[f"model/{name}"] for name in model.state_dict()})
    states: dict[int, dict[str, Tensor]] = {}
    for key in (key for key in tensors if key.startswith("optimizer/")):
        _, index, name = key.split("/")
        states.setdefault(int(index), {})[name] = tensors[key].clone()
    optimizer.load_state_dict(optimizer.state_dict() | {"state": states})
    return int(tensors["epochs"])
