"""Rewriting a graph's linear layers to compute in int8.

Scales are fixed here, from a sample of texts. Scales taken from each call would let texts change each other's results.
"""

from collections.abc import Callable, Mapping
from threading import Lock
from typing import NamedTuple, Self

import numpy as np
import onnx
from onnx import helper, numpy_helper

from polyhead.arrays import Array
from polyhead.tasks.stages import Values

WEIGHT_LEVELS = 63
"""Without VNNI, a CPU adds two products in 16 bits. 2 * 255 * 63 fits, so every CPU gives the same sums."""
SMOOTHINGS = (0.3, 0.45, 0.6, 0.75, 0.9)
EXACT_CHANNELS = 8
EXACT_GAIN = 1.5
"""By what factor exact channels must cut the expected squared error, to be worth their time."""
HEADROOM = 1.15
"""For inputs beyond those of the sample."""
WATCHED = "watched."


class Linear(NamedTuple):
    node: onnx.NodeProto
    weight: Array  # (inputs, outputs)
    bias: Array


class Seen(NamedTuple):
    """What a layer's inputs were, for each channel."""

    low: Array
    high: Array
    sums: Array  # (3, inputs): of the powers 0, 1 and 2

    @classmethod
    def of(cls, values: Array) -> Self:
        rows = values.reshape(-1, values.shape[-1])
        sums = [np.full(rows.shape[1], len(rows)), rows.sum(0), np.square(rows).sum(0)]
        return cls(rows.min(0), rows.max(0), np.stack(sums))

    def merged(self, other: "Seen") -> "Seen":
        return Seen(np.minimum(self.low, other.low), np.maximum(self.high, other.high), self.sums + other.sums)


class Plan:
    """How to round one layer.

    A few input channels are far larger than the rest. The largest may stay `exact`, in fp32, as in LLM.int8.
    Of the others' differences in size, the share `smoothing` moves into the weights, as in SmoothQuant.
    """

    def __init__(self, weight: Array, seen: Seen, smoothing: float, exact: int) -> None:
        sizes, strengths = np.maximum(-seen.low, seen.high).clip(min=1e-3), np.abs(weight).max(1).clip(min=1e-5)
        self.exact = np.sort(np.argsort(-sizes * strengths)[:exact])
        self.factors = strengths ** (1 - smoothing) / sizes**smoothing
        self.weight = weight / self.factors[:, None]
        self.factors[self.exact] = self.weight[self.exact] = 0
        low, high = min((seen.low * self.factors).min(), 0), max((seen.high * self.factors).max(), 1e-6)
        self.step, self.zero = HEADROOM * (high - low) / 255, round(255 * low / (low - high))
        self.weight_steps = np.abs(self.weight).max(0).clip(min=1e-12) / WEIGHT_LEVELS
        _, self.means, squares = seen.sums / seen.sums[0]
        spread = (squares - self.means**2) @ self.factors**2
        self.error = self.step**2 * np.square(self.weight).sum() + spread * np.square(self.weight_steps).sum()

    @classmethod
    def best(cls, weight: Array, seen: Seen) -> Self:
        counts = (0, min(EXACT_CHANNELS, len(weight) // 8))
        plans = (cls(weight, seen, smoothing, exact) for smoothing in SMOOTHINGS for exact in counts)
        return min(plans, key=lambda plan: plan.error * (EXACT_GAIN if len(plan.exact) else 1))


def linears(model: onnx.ModelProto, narrowest: int = 1) -> list[Linear]:
    constants = {tensor.name: tensor for tensor in model.graph.initializer}
    found = []
    for node in model.graph.node:
        options = {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}
        plain = options.get("alpha", 1) == options.get("beta", 1) == 1 and not options.get("transA")
        if node.op_type in ("Gemm", "MatMul") and plain and constants.keys() >= set(node.input[1:]):
            weight, *bias = (numpy_helper.to_array(constants[name]) for name in node.input[1:])
            weight = weight.T if options.get("transB") else weight
            if weight.ndim == 2 and min(weight.shape) >= narrowest:
                found.append(Linear(node, weight, bias[0] if bias else np.zeros(weight.shape[1], np.float32)))
    return found


def watched(model: onnx.ModelProto, narrowest: int = 1) -> onnx.ModelProto:
    """A copy that also gives the input of each linear layer that is wide enough."""
    copy = onnx.ModelProto()
    copy.CopyFrom(model)
    for name in dict.fromkeys(linear.node.input[0] for linear in linears(model, narrowest)):
        copy.graph.node.append(helper.make_node("Identity", [name], [WATCHED + name]))
        copy.graph.output.append(helper.make_tensor_value_info(WATCHED + name, onnx.TensorProto.FLOAT, None))
    return copy


class Watcher:
    """Stands in for a graph. It runs the `watched` copy, and keeps what that has `seen`."""

    def __init__(self, graph: Callable[[Values], Values]) -> None:
        self.graph, self.seen, self.lock = graph, dict[str, Seen](), Lock()

    def __call__(self, values: Values) -> Values:
        outputs = dict(self.graph(values))
        for key in [key for key in outputs if key.startswith(WATCHED)]:
            name, seen = key.removeprefix(WATCHED), Seen.of(outputs.pop(key))
            with self.lock:
                self.seen[name] = self.seen[name].merged(seen) if name in self.seen else seen
        return outputs


def quantized(model: onnx.ModelProto, seen: Mapping[str, Seen], narrowest: int = 1) -> onnx.ModelProto:
    old, replacements, constants = model.graph, {}, dict[str, Array]()
    for linear in linears(model, narrowest):
        replacements[linear.node.output[0]], own = _in_int8(
            linear, Plan.best(linear.weight, seen[linear.node.input[0]])
        )
        constants |= own
    nodes = [new for node in old.node for new in replacements.get(node.output[0], [node])]
    used = {name for node in nodes for name in node.input}
    tensors = [*old.initializer, *(numpy_helper.from_array(value, name) for name, value in constants.items())]
    tensors = [tensor for tensor in tensors if tensor.name in used]
    graph = helper.make_graph(nodes, old.name, old.input, old.output, tensors, value_info=old.value_info)
    opsets = [*model.opset_import, helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, ir_version=model.ir_version, opset_imports=opsets)


def _in_int8(linear: Linear, plan: Plan) -> tuple[list[onnx.NodeProto], dict[str, Array]]:
    levels = np.round(plan.weight / plan.weight_steps)
    drift = (plan.means * plan.factors) @ (plan.weight - levels * plan.weight_steps)  # rounding's mean effect
    constants = {
        "factors": plan.factors.astype(np.float32),
        "step": np.array(plan.step, np.float32),
        "zero": np.array(plan.zero, np.uint8),
        "levels": np.ascontiguousarray(levels, np.int8),
        "weight_steps": plan.weight_steps.astype(np.float32),
        "bias": (linear.bias + drift).astype(np.float32),
        "exact": plan.exact,
        "exact_weight": linear.weight[plan.exact],
    }
    source, target = linear.node.input[0], linear.node.output[0]
    outer = {"x": source, "y": target, "": ""}

    def node(operator: str, inputs: str, output: str, **options: object) -> onnx.NodeProto:
        *sources, result = (outer.get(name, f"{target}.{name}") for name in [*inputs.split(","), output])
        return helper.make_node(operator, sources, [result], **options)  # type: ignore[arg-type]

    rough = "rough" if len(plan.exact) else "y"
    nodes = [
        node("Mul", "x,factors", "even"),
        node("QuantizeLinear", "even,step,zero", "bytes"),
        node("MatMulIntegerToFloat", "bytes,levels,step,weight_steps,zero,,bias", rough, domain="com.microsoft"),
    ]
    if len(plan.exact):
        nodes += [node("Gather", "x,exact", "few", axis=-1), node("MatMul", "few,exact_weight", "rest")]
        nodes += [node("Add", "rough,rest", "y")]
    return nodes, {f"{target}.{name}": value for name, value in constants.items()}
