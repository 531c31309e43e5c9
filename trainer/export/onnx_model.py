"""A plain encoder in ONNX, from token ids to unit vectors."""

import warnings
from copy import deepcopy
from pathlib import Path

import onnx
import torch
from onnx import helper, numpy_helper
from sentence_transformers import SentenceTransformer
from tokenizers import Tokenizer
from torch import Tensor, nn

INPUTS = ["input_ids", "attention_mask"]


class _Pooled(nn.Module):
    def __init__(self, body: SentenceTransformer) -> None:
        super().__init__()
        self.network = body[0].auto_model

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> tuple[Tensor, Tensor]:
        tokens, weights = (
            self.network(input_ids=input_ids, attention_mask=attention_mask)[0],
            attention_mask[..., None],
        )
        return tokens, (tokens * weights).sum(1) / weights.sum(1)


def export_body(body: SentenceTransformer) -> onnx.ModelProto:
    """It takes many seconds, so it is done once for all aspects."""
    example = body.preprocess(["a b c d e", "a", "a b"])
    axes = {0: torch.export.Dim("texts"), 1: torch.export.Dim("tokens", max=body.max_seq_length)}
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            _Pooled(body).eval(),
            tuple(example[name] for name in INPUTS),
            output_names=["last_hidden_state", "pooled"],
            dynamic_shapes=dict.fromkeys(INPUTS, axes),
            verbose=False,
        )
    assert program
    model = program.model_proto
    for node in model.graph.node:
        del node.metadata_props[:]  # They hold stack traces, with this machine's paths.
    return model


def write_onnx(
    graph: onnx.ModelProto, body: SentenceTransformer, output: nn.Linear, name: str, folder: Path
) -> None:
    model = deepcopy(graph)
    model.graph.initializer.extend(
        numpy_helper.from_array(tensor.numpy(), f"aspect.{key}")
        for key, tensor in output.state_dict().items()
    )
    model.graph.node.extend(
        [
            helper.make_node("Gemm", ["pooled", "aspect.weight", "aspect.bias"], ["aspect"], transB=1),
            helper.make_node("LpNormalization", ["aspect"], ["sentence_embedding"], axis=1),
        ]
    )
    shape: list[str | int] = ["texts", output.out_features]
    model.graph.output[1].CopyFrom(
        helper.make_tensor_value_info("sentence_embedding", onnx.TensorProto.FLOAT, shape)
    )
    helper.set_model_props(model, {"aspectwise": name})
    folder.mkdir()
    onnx.save(model, folder / "model.onnx")

    tokenizer = Tokenizer.from_str(body.tokenizer.backend_tokenizer.to_str())
    tokenizer.enable_truncation(body.max_seq_length)
    tokenizer.enable_padding(pad_id=body.tokenizer.pad_token_id, pad_token=body.tokenizer.pad_token)
    tokenizer.save(str(folder / "tokenizer.json"))
