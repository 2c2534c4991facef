"""A converted BERT model computes what its weights say."""

import json

import numpy as np
from safetensors.numpy import save_file

from memhouse_models.bert_to_onnx import convert

WIDTH, LAYER = 32, "encoder.layer.0"
DENSE = (
    *(f"attention.self.{part}" for part in ("query", "key", "value")),
    *(f"{part}.dense" for part in ("attention.output", "intermediate", "output")),
)


def random_weights():
    normal = np.random.default_rng(1).normal
    tables = {f"embeddings.{kind}_embeddings": 200 for kind in ("word", "position", "token_type")}
    matrices = tables | {f"{LAYER}.{name}": WIDTH for name in DENSE}
    weights = {f"{name}.weight": normal(0, 0.2, (rows, WIDTH)) for name, rows in matrices.items()}
    weights |= {f"{LAYER}.{name}.bias": normal(0, 0.2, WIDTH) for name in DENSE}
    for name in ("embeddings", f"{LAYER}.attention.output", f"{LAYER}.output"):
        weights[f"{name}.LayerNorm.weight"] = normal(1, 0.2, WIDTH)
        weights[f"{name}.LayerNorm.bias"] = normal(0, 0.2, WIDTH)
    return {name: values.astype(np.float32) for name, values in weights.items()}


def by_the_book(weights, ids):
    def dense(rows, name):
        return rows @ weights[f"{LAYER}.{name}.weight"].T + weights[f"{LAYER}.{name}.bias"]

    def normalised(rows, name):
        rows = (rows - rows.mean(1, keepdims=True)) / rows.std(1, keepdims=True)
        return rows * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    places = {"word": ids, "position": range(len(ids)), "token_type": 0}
    rows = sum(weights[f"embeddings.{kind}_embeddings.weight"][at] for kind, at in places.items())
    rows = normalised(rows, "embeddings")
    query, key, value = (dense(rows, name) for name in DENSE[:3])
    attention = np.exp(query @ key.T / WIDTH**0.5)
    attended = dense(attention / attention.sum(1, keepdims=True) @ value, DENSE[3])
    rows = normalised(rows + attended, f"{LAYER}.attention.output")
    wide = dense(rows, DENSE[4])
    wide *= 0.5 + 0.5 * np.tanh(0.79788 * (wide + 0.044715 * wide**3))
    return normalised(rows + dense(wide, DENSE[5]), f"{LAYER}.output")


def test_the_converted_model_gives_the_same_vectors(tmp_path, monkeypatch):
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    save_file(weights := random_weights(), tmp_path / "weights")
    config = {"num_hidden_layers": 1, "num_attention_heads": 1, "layer_norm_eps": 1e-12}
    (tmp_path / "config").write_text(json.dumps(config))
    convert(tmp_path / "weights", tmp_path / "config", tmp_path / "model.onnx")

    ids = np.array([[3, 199, 7, 7, 150]])
    inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
    (found,) = onnxruntime.InferenceSession(tmp_path / "model.onnx").run(None, inputs)
    np.testing.assert_allclose(found[0], by_the_book(weights, ids[0]), atol=0.15)
