import pytest
import torch

from trainer.encoders.checkpoints import train_epochs
from trainer.errors import ServiceError
from trainer.reporting import silent

DATA = torch.arange(1.0, 17.0).view(2, 8).tolist()


def train(checkpoint_folder, report=silent, capacity=8, scale=1.0):
    torch.manual_seed(0)
    model = torch.nn.Linear(1, 1)

    def loss(batch):
        if len(batch) > capacity:
            raise torch.OutOfMemoryError
        inputs = torch.tensor(batch)[:, None]
        return scale * (model(inputs) - 2 * inputs).square().mean()

    checkpoint_folder.mkdir(exist_ok=True)
    train_epochs(
        model, torch.optim.AdamW(model.parameters(), 0.1), lambda _: DATA, loss, 4, checkpoint_folder, report
    )
    return model.state_dict()


def test_interrupted_training_resumes_and_ends_where_it_would_have(tmp_path):
    def interrupt(share, step):
        if share > 0.6:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "a", interrupt)
    shares = []
    resumed = train(tmp_path / "a", lambda share, step: shares.append(share))
    assert min(shares) > 0.5
    torch.testing.assert_close(resumed, train(tmp_path / "b"))


def test_running_out_of_memory_shrinks_the_batch_and_changes_nothing(tmp_path):
    torch.testing.assert_close(train(tmp_path / "a", capacity=3), train(tmp_path / "b"))


def test_divergence_is_an_error_not_a_model(tmp_path):
    with pytest.raises(ServiceError, match="diverged"):
        train(tmp_path, scale=float("nan"))
