"""A plain encoder in ONNX, from token ids to unit vectors."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from onnxruntime.quantization import quantize_dynamic
from sentence_transformers import SentenceTransformer
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional
from torch.onnx import ONNXProgram

INPUTS = ["input_ids", "attention_mask"]


class _Encoder(nn.Module):
    def __init__(self, body: SentenceTransformer, width: int) -> None:
        super().__init__()
        self.network, self.output = body[0].auto_model, nn.Linear(body.get_embedding_dimension(), width)

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> tuple[Tensor, Tensor]:
        tokens = self.network(input_ids=input_ids, attention_mask=attention_mask)[0]
        weights = attention_mask[..., None]
        return tokens, functional.normalize(self.output((tokens * weights).sum(1) / weights.sum(1)))


def export_graph(body: SentenceTransformer, width: int) -> ONNXProgram:
    """It takes many seconds, so aspects share it, and `write_onnx` puts in the weights of their outputs."""
    example = body.preprocess(["a b c d e", "a", "a b"])
    axes = {0: torch.export.Dim("texts"), 1: torch.export.Dim("tokens", max=body.max_seq_length)}
    with _quietly():
        program = torch.onnx.export(
            _Encoder(body, width).eval(),
            tuple(example[name] for name in INPUTS),
            output_names=["last_hidden_state", "sentence_embedding"],
            dynamic_shapes=dict.fromkeys(INPUTS, axes),
            verbose=False,
        )
    assert program
    for node in program.model.graph:
        node.metadata_props.clear()  # They hold stack traces, with this machine's paths.
    return program


def write_onnx(
    graph: ONNXProgram, body: SentenceTransformer, output: nn.Linear, name: str, folder: Path
) -> None:
    """In float32 and in int8. Weights too large for one ONNX file go to a `.data` file beside it."""
    graph.apply_weights(output.state_dict(prefix="output."))
    graph.model.metadata_props["aspectwise"] = name
    folder.mkdir()
    graph.save(folder / "model.onnx")
    with _quietly():
        quantize_dynamic(
            folder / "model.onnx",
            folder / "model_int8.onnx",
            op_types_to_quantize=["MatMul"],
            per_channel=True,
            reduce_range=True,  # Processors without VNNI would overflow on all eight bits.
            use_external_data_format=(folder / "model.onnx.data").exists(),
        )

    tokenizer = Tokenizer.from_str(body.tokenizer.backend_tokenizer.to_str())
    tokenizer.enable_truncation(body.max_seq_length)
    tokenizer.enable_padding(pad_id=body.tokenizer.pad_token_id, pad_token=body.tokenizer.pad_token)
    tokenizer.save(str(folder / "tokenizer.json"))


@contextmanager
def _quietly() -> Iterator[None]:
    """The converters give advice on things that an export does not use, such as torchvision."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(logging.NOTSET)
