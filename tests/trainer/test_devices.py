import pytest
import torch

from trainer import devices


def test_a_gpu_trains_without_cudnn_attention_and_triton():
    def enabled():
        return torch.backends.cuda.cudnn_sdp_enabled(), torch.backends.python_native.triton.enabled

    before = enabled()
    with devices.training_kernels(torch.device("cuda")):
        assert enabled() == (False, False)
    with devices.training_kernels(torch.device("cpu")):
        assert enabled() == before


@pytest.mark.parametrize(("cuda", "cause"), [(None, "has no CUDA"), ("13.0", "driver predates CUDA 13.0")])
def test_a_gpu_that_cannot_be_used_is_reported(monkeypatch, cuda, cause):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.version, "cuda", cuda)
    monkeypatch.setattr(devices.shutil, "which", lambda name: f"/bin/{name}")
    found = devices.hardware.__wrapped__()
    assert found.device.type == "cpu"
    assert cause in str(found)
