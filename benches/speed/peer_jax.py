"""Training in JAX. A whole run is one compiled `lax.scan`, over inputs that are encoded and shuffled beforehand."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import NDArray

from measure import Report, fastest, serve
from tables import arrays, one_hot

# Arrays, or lists or dictionaries of them.
Tree = Any
Loss = Callable[..., Any]

RANDOM = np.random.default_rng(0)


def fit(
    loss: Loss, start: Tree, data: Tree, batch: int, epochs: float, rate: float, lazily: bool = False
) -> tuple[float, Tree]:
    """Adam, at a rate that falls linearly to zero, with the penalty that kbann puts on a plain network's weights.

    `lazily` is for one row of DNA at a time: it moves only the first layer's lines that the row uses.
    """
    rows = len(data[0])
    steps = round(epochs * rows / batch)
    order = np.concatenate([RANDOM.permutation(rows) for _ in range(int(epochs) + 2)])[: steps * batch]
    pulls = jax.tree.map(lambda weights: stiffness(weights) / rows, start)

    def update(state: Tree, count: Tree, columns: Tree) -> Tree:
        weights, first, second = state
        gradient = jax.grad(loss)(weights, *columns)
        gradient = jax.tree.map(lambda own, weight, pull: own + pull * weight, gradient, weights, pulls)
        first = jax.tree.map(lambda mean, own: 0.9 * mean + 0.1 * own, first, gradient)
        second = jax.tree.map(lambda mean, own: 0.999 * mean + 0.001 * own * own, second, gradient)
        size = rate * (1 - (count - 1) / steps) * jnp.sqrt(1 - 0.999**count) / (1 - 0.9**count)
        weights = jax.tree.map(
            lambda weight, one, two: weight - size * one / (jnp.sqrt(two) + 1e-8), weights, first, second
        )
        return weights, first, second

    def run(start: Tree, data: Tree, batches: Tree) -> Tree:
        def step(state: Tree, now: Tree) -> tuple[Tree, None]:
            count, chosen = now
            columns = [column.at[chosen].get(mode="promise_in_bounds") for column in data]
            if not lazily:
                return update(state, count, columns), None
            used = columns[0][0]
            promises: Tree = {"mode": "promise_in_bounds", "unique_indices": True, "indices_are_sorted": True}
            parts = [[matrix.at[used].get(**promises), *rest] for matrix, *rest in state]
            parts = update(parts, count, [jnp.ones((1, len(used))), columns[1]])
            pairs = zip(state, parts, strict=True)
            return tuple([old[0].at[used].set(new[0], **promises), *new[1:]] for old, new in pairs), None

        zeros = jax.tree.map(jnp.zeros_like, start)
        return jax.lax.scan(step, (start, zeros, zeros), (jnp.arange(1.0, steps + 1), batches))[0][0]

    compiled, arguments = jax.jit(run), jax.device_put((start, data, order.reshape(steps, batch).astype(np.int32)))
    return fastest(lambda: jax.block_until_ready(compiled(*arguments)))


def stiffness(weights: Tree) -> float:
    return 0.001 if weights.ndim == 1 else float(0.002 * len(weights))


def network(inputs: int, hidden: int, outputs: int) -> Tree:
    def uniform(reach: float, *shape: int) -> NDArray[np.float32]:
        return RANDOM.uniform(-reach, reach, shape).astype(np.float32)

    first, second = uniform((3 / inputs) ** 0.5, inputs, hidden), uniform(0.5 / hidden**0.5, hidden, outputs)
    return [first, uniform(0, hidden), second, uniform(0, outputs)]


def sums(weights: Tree, inputs: Tree) -> Tree:
    """The outputs' sums. Whole numbers are the places of the inputs that are on."""
    first, first_bias, second, second_bias = weights
    below = first.at[inputs].get(mode="promise_in_bounds").sum(axis=1) if inputs.dtype == np.int32 else inputs @ first
    return jax.nn.sigmoid(below + first_bias) @ second + second_bias


def standardised(inputs: NDArray[Any], like: NDArray[Any]) -> NDArray[np.float32]:
    return np.asarray((inputs - like.mean(axis=0)) / like.std(axis=0), np.float32)


def train(data: str, test: str, hidden: int, batch: int, epochs: float, rate: float) -> Report:
    """On DNA, takes the fastest of a dense product, a gather of embeddings, and for lone rows a lazy update."""
    (inputs, labels), (test_inputs, test_labels) = arrays(Path(data)), arrays(Path(test))
    if inputs.dtype == np.int32:
        forms = [(one_hot(inputs), one_hot(test_inputs), False), (inputs, test_inputs, False)]
        forms += [(inputs, test_inputs, True)] if batch == 1 else []
    else:
        forms = [(standardised(inputs, inputs), standardised(test_inputs, inputs), False)]
    start, targets = network(forms[0][0].shape[1], hidden, 3), np.eye(3, dtype=np.float32)[labels]

    def loss(weights: Tree, inputs: Tree, targets: Tree) -> Tree:
        return -(jax.nn.log_softmax(sums(weights, inputs)) * targets).sum() / batch

    reports = []
    for seen, unseen, lazily in forms:
        seconds, weights = fit(loss, start, (seen, targets), batch, epochs, rate, lazily)
        accuracy = (sums(weights, unseen).argmax(axis=1) == test_labels).mean()
        reports.append({"seconds": seconds, "accuracy": float(accuracy)})
    return min(reports, key=lambda report: report["seconds"])


def train_kbann(graph: str, data: str, test: str, batch: int, epochs: float, rate: float) -> Report:
    """A theory's network on DNA, with a matrix for each layer. The fixed units' activations are computed beforehand."""
    network = json.loads(Path(graph).read_text())
    units, tables = network["units"], [arrays(Path(file)) for file in (data, test)]
    bases, biases = 4 * tables[0][0].shape[1], np.array([unit["bias"] for unit in units], np.float32)
    written, depths = np.zeros((bases + len(units), len(units)), np.float32), np.zeros(bases + len(units), int)
    is_linked = written > 0
    for index, unit in enumerate(units):
        sources, written[sources, index] = map(list, zip(*unit["links"], strict=True))
        is_linked[sources, index], depths[bases + index] = True, 0 if unit["fixed"] else 1 + depths[sources].max()
    layers = [np.flatnonzero(depths[bases:] == depth) for depth in range(1, depths.max() + 1)]
    order = np.argsort(depths, kind="stable")
    blocks = [np.ix_(order[: (depths <= depth).sum()], layer) for depth, layer in enumerate(layers)]
    outputs = [list(np.concatenate(layers)).index(unit) for unit in network["outputs"]]

    def with_fixed_units(places: NDArray[Any]) -> NDArray[np.float32]:
        signals = np.hstack([one_hot(places), np.zeros((len(places), len(units)), np.float32)])
        for index in np.flatnonzero(depths[bases:] == 0):
            signals[:, bases + index] = jax.nn.sigmoid(signals @ written[:, index] + biases[index])
        return signals[:, depths == 0]

    def logits(changes: Tree, inputs: Tree) -> Tree:
        matrices = [written[block] + is_linked[block] * own for block, own in zip(blocks, changes[::2], strict=True)]
        width, sums = inputs.shape[1], list[Tree]()
        for layer, matrix, bias in zip(layers, matrices, changes[1::2], strict=True):
            below = jax.nn.sigmoid(jnp.hstack(sums)) @ matrix[width:] if sums else 0
            sums.append(inputs @ matrix[:width] + below + biases[layer] + bias)
        return jnp.hstack(sums)[:, outputs]

    def loss(changes: Tree, inputs: Tree, targets: Tree) -> Tree:
        return -(jax.nn.log_softmax(logits(changes, inputs)) * targets).sum() / batch

    start = [0 * own for block, layer in zip(blocks, layers, strict=True) for own in (written[block], biases[layer])]
    (inputs, labels), (test_inputs, test_labels) = tables
    seen = (with_fixed_units(inputs), np.eye(3, dtype=np.float32)[labels])
    seconds, changes = fit(loss, start, seen, batch, epochs, rate)
    accuracy = (logits(changes, with_fixed_units(test_inputs)).argmax(axis=1) == test_labels).mean()
    return {"seconds": seconds, "accuracy": float(accuracy)}


def gate(data: str, test: str, opinions: str, hidden: int, networks: int, batch: int, epochs: list[float]) -> Report:
    """The competitive mixture: a softmax gate over given experts, whose answers are ready, and networks that learn.

    The networks first learn alone, and then with the gate.
    """
    (inputs, labels), (test_inputs, test_labels), given = arrays(Path(data)), arrays(Path(test)), np.load(opinions)
    width, experts = inputs.shape[1], given["data"].shape[1] + networks
    start = {
        "gate": [np.zeros((width, experts), np.float32), np.zeros(experts, np.float32)],
        "networks": [network(width, hidden, 1) for _ in range(networks)],
    }

    def consult(weights: Tree, inputs: Tree, given: Tree) -> Tree:
        learnt = [jax.nn.sigmoid(sums(own, inputs)) for own in weights["networks"]]
        return jax.nn.softmax(inputs @ weights["gate"][0] + weights["gate"][1]), jnp.hstack([given, *learnt])

    def loss(weights: Tree, inputs: Tree, given: Tree, labels: Tree) -> Tree:
        trust, chances = consult(weights, inputs, given)
        return -jnp.log((trust * jnp.exp(-((chances - labels[:, None]) ** 2) / 0.2)).sum(axis=1)).mean()

    def lone_loss(weights: Tree, inputs: Tree, labels: Tree) -> Tree:
        odds = jnp.hstack([sums(own, inputs) for own in weights])
        return (jax.nn.softplus(odds) - odds * labels[:, None]).sum() / batch

    columns = (standardised(inputs, inputs), given["data"], labels.astype(np.float32))
    alone, start["networks"] = fit(lone_loss, start["networks"], columns[::2], batch, epochs[0], 0.05)
    together, weights = fit(loss, start, columns, batch, epochs[1], 0.1)
    trust, chances = consult(weights, standardised(test_inputs, inputs), given["test"])
    accuracy = (((trust * chances).sum(axis=1) > 0.5) == test_labels).mean()
    return {"seconds": alone + together, "accuracy": float(accuracy)}


if __name__ == "__main__":
    serve(train, train_kbann, gate)
