"""Prediction in ONNX Runtime, with kbann's trained weights, on inputs that are encoded beforehand."""

import json
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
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


if __name__ == "__main__":
    serve(predict)
