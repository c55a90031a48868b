"""Replaying the encoder's training passes as CUDA graphs.

On a small batch a GPU finishes each kernel before the host can launch the next. A graph launches them all at once.
"""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

MAX_GRAPHS = 128


class Recording(NamedTuple):
    forward: torch.cuda.CUDAGraph
    backward: torch.cuda.CUDAGraph
    inputs: Tensor
    output: Tensor
    output_gradient: Tensor


class Graphs:
    """Records `function(shape, inputs)` once for each shape.

    All recordings share their memory. So each call's backward pass must run before the next call, and the
    parameters' gradients must be copied before the next backward pass.
    """

    def __init__(self, function: Callable[[Any, Tensor], Tensor], parameters: list[nn.Parameter]) -> None:
        self.function, self.parameters = function, parameters
        self.gradients = [torch.zeros_like(parameter) for parameter in parameters]
        self.recordings: dict[Hashable, Recording] = {}
        self.stream, self.pool = torch.cuda.Stream(), torch.cuda.graph_pool_handle()
        self.hook = torch.zeros((), device=parameters[0].device, requires_grad=True)  # makes autograd call back

    def __call__(self, shape: Hashable, inputs: Tensor) -> Tensor:
        if shape not in self.recordings:
            if len(self.recordings) == MAX_GRAPHS:
                return self.function(shape, inputs)
            with torch.random.fork_rng([inputs.device]):  # a resumed run records at other steps
                self.recordings[shape] = self._record(shape, inputs.clone())
        return _Replay.apply(self.hook, inputs, self.recordings[shape], self)

    def _record(self, shape: Hashable, inputs: Tensor) -> Recording:
        self.stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self.stream):  # libraries must have set themselves up before a recording
            output = self.function(shape, inputs)
            output_gradient = torch.zeros_like(output)
            self._differentiate(output, output_gradient)
        forward, backward = torch.cuda.CUDAGraph(), torch.cuda.CUDAGraph()
        with torch.cuda.graph(forward, self.pool, self.stream):
            output = self.function(shape, inputs)
        with torch.cuda.graph(backward, self.pool, self.stream):
            self._differentiate(output, output_gradient)
        return Recording(forward, backward, inputs, output.detach(), output_gradient)

    def _differentiate(self, output: Tensor, output_gradient: Tensor) -> None:
        found = torch.autograd.grad(output, self.parameters, output_gradient)
        copy_all(self.gradients, list(found))


class _Replay(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, hook: Tensor, inputs: Tensor, recording: Recording, graphs: Graphs) -> Tensor:
        ctx.recording, ctx.graphs = recording, graphs
        recording.inputs.copy_(inputs)
        recording.forward.replay()
        return recording.output.detach()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, None, None, None]:
        ctx.recording.output_gradient.copy_(gradient)
        ctx.recording.backward.replay()
        for parameter, found in zip(ctx.graphs.parameters, ctx.graphs.gradients, strict=True):
            parameter.grad = found
        return None, None, None, None


def copy_all(targets: list[Tensor], sources: list[Tensor]) -> None:
    """With one launch for each pair of types."""
    alike: dict[tuple[torch.dtype, torch.dtype], tuple[list[Tensor], list[Tensor]]] = {}
    for target, source in zip(targets, sources, strict=True):
        ours, theirs = alike.setdefault((target.dtype, source.dtype), ([], []))
        ours.append(target)
        theirs.append(source)
    for pair in alike.values():
        torch._foreach_copy_(*pair)
