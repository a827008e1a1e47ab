"""Prediction in ONNX Runtime, with kbann's trained weights, on inputs that are encoded beforehand."""

import json
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import polars as pl
import polars.selectors as cs
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from measure import Report, fastest, serve
from tables import arrays, one_hot


def model(network: Report) -> bytes:
    constants = [
        numpy_helper.from_array(np.array([unit[part] for unit in network[layer]], np.float32).T, f"{layer}_{part}")
        for layer in ("hidden", "outputs")
        for part in ("weights", "bias")
    ]
    nodes = [
        helper.make_node("Gemm", ["inputs", "hidden_weights", "hidden_bias"], ["hidden_sums"]),
        helper.make_node("Sigmoid", ["hidden_sums"], ["hidden"]),
        helper.make_node("Gemm", ["hidden", "outputs_weights", "outputs_bias"], ["sums"]),
        helper.make_node("Softmax", ["sums"], ["probabilities"]),
    ]
    inputs = helper.make_tensor_value_info("inputs", TensorProto.FLOAT, [None, len(network["hidden"][0]["weights"])])
    outputs = helper.make_tensor_value_info("probabilities", TensorProto.FLOAT, [None, len(network["outputs"])])
    graph = helper.make_graph(nodes, "network", [inputs], [outputs], constants)
    return bytes(
        helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)]).SerializeToString()
    )


def predict(weights: str, data: str, output: str, singly: int | None) -> Report:
    """Takes the fastest of several batch sizes; for single rows, of one thread and all."""
    network, inputs = json.loads(Path(weights).read_text()), arrays(Path(data))[0][:singly]
    if network["scales"]:
        means, deviations = np.array(network["scales"]).T
        inputs = ((inputs - means) / deviations).astype(np.float32)
    else:
        inputs = one_hot(inputs)

    def answer(session: Any, feeds: list[dict[str, NDArray[Any]]]) -> list[NDArray[Any]]:
        return [session.run(["probabilities"], feed)[0] for feed in feeds]

    runs = []
    for batch, threads in [(1, 1), (1, 0)] if singly else [(4096, 0), (len(inputs), 0)]:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        session = onnxruntime.InferenceSession(model(network), options, providers=["CPUExecutionProvider"])
        feeds = [{"inputs": inputs[start : start + batch]} for start in range(0, len(inputs), batch)]
        runs.append(fastest(partial(answer, session, feeds)))
    seconds, probabilities = min(runs, key=lambda run: run[0])
    np.concatenate(probabilities).tofile(output)
    return {"seconds": seconds}


def predict_exported(graph: str, data: str, output: str) -> Report:
    """A model that kbann exported, on the raw columns, in the faster of two batch sizes."""
    session, table = onnxruntime.InferenceSession(graph, providers=["CPUExecutionProvider"]), read_any(data)
    table = table.with_columns(pl.col(pl.String).fill_null(""), cs.numeric().cast(pl.Float64))
    columns = {own.name: table[own.name].to_numpy() for own in session.get_inputs()}

    def answer(batch: int) -> list[NDArray[Any]]:
        starts = range(0, len(table), batch)
        feeds = ({name: values[start : start + batch] for name, values in columns.items()} for start in starts)
        return [session.run(["probabilities"], feed)[0] for feed in feeds]

    seconds, probabilities = min((fastest(partial(answer, batch)) for batch in (4096, 65536)), key=lambda run: run[0])
    np.concatenate(probabilities).tofile(output)
    return {"seconds": seconds}


def read_any(data: str) -> pl.DataFrame:
    return pl.read_parquet(data) if data.endswith(".parquet") else pl.read_csv(data)


def convolution(network: Report) -> bytes:
    """The same network, which slides along a one-hot sequence by itself."""
    constants = []
    for layer, channels in [("hidden", 4), ("outputs", len(network["hidden"]))]:
        weights, biases = (
            np.array([unit[part] for unit in network[layer]], np.float32) for part in ("weights", "bias")
        )
        kernels = weights.reshape(len(weights), -1, channels).transpose(0, 2, 1)[:, :, None]
        constants += [
            numpy_helper.from_array(kernels, f"{layer}_weights"),
            numpy_helper.from_array(biases, f"{layer}_bias"),
        ]
    nodes = [
        helper.make_node("Conv", ["inputs", "hidden_weights", "hidden_bias"], ["hidden_sums"]),
        helper.make_node("Sigmoid", ["hidden_sums"], ["hidden"]),
        helper.make_node("Conv", ["hidden", "outputs_weights", "outputs_bias"], ["sums"]),
        helper.make_node("Softmax", ["sums"], ["probabilities"], axis=1),
    ]
    inputs = helper.make_tensor_value_info("inputs", TensorProto.FLOAT, [1, 4, 1, None])
    outputs = helper.make_tensor_value_info("probabilities", TensorProto.FLOAT, [1, len(network["outputs"]), 1, None])
    graph = helper.make_graph(nodes, "network", [inputs], [outputs], constants)
    return bytes(
        helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)]).SerializeToString()
    )


def scan(weights: str, fasta: str, level: float) -> Report:
    """One pass, in the fastest of two forms and two batch sizes. Only the time within the session counts."""
    network = json.loads(Path(weights).read_text())
    window, letters = len(network["hidden"][0]["weights"]) // 4, Path(fasta).read_bytes().split(b"\n", 1)[1]
    forward = np.frombuffer(letters.translate(bytes.maketrans(b"ACGT", bytes(range(4))), b"\n"), np.uint8)

    def run(slides: bool, batch: int, bases: NDArray[np.uint8]) -> tuple[float, int]:
        form = convolution(network) if slides else model(network)
        session, seconds, hits = onnxruntime.InferenceSession(form, providers=["CPUExecutionProvider"]), 0.0, 0
        for strand in [bases, 3 - bases[::-1]]:
            for first in range(0, len(strand) - window + 1, batch):
                hot = np.eye(4, dtype=np.float32)[strand[first : first + batch + window - 1]]
                view = hot.T[None, :, None] if slides else sliding_window_view(hot.ravel(), 4 * window)[::4]
                feed, start = {"inputs": np.ascontiguousarray(view)}, time.perf_counter()
                probabilities = session.run(["probabilities"], feed)[0]
                seconds += time.perf_counter() - start
                hits += int((probabilities[:, 0] >= level).sum())
        return seconds, hits

    ways = [(slides, batch) for slides in (False, True) for batch in (4096, 65536)]
    slides, batch = min(ways, key=lambda way: run(way[0], way[1], forward[:2_000_000]))
    seconds, hits = run(slides, batch, forward)
    return {"seconds": seconds, "hits": hits}


if __name__ == "__main__":
    serve(predict, predict_exported, scan)
