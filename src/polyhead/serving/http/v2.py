"""The Open Inference Protocol v2, with Triton's extension for binary tensors.

Each field is an input tensor with one element for each row. The one output holds each row's prediction as JSON.
"""

import json
import math
from collections.abc import Iterator
from importlib.metadata import version
from typing import Any

import numpy as np
from fastapi import APIRouter, HTTPException, Request, Response
from pydantic import BaseModel, NonNegativeInt, ValidationError

from polyhead.data.fields import Record
from polyhead.errors import PolyheadError, located, require
from polyhead.serving.http.service import Service, json_response, parse_json

OUTPUT, VERSION = "prediction", "1"
HEADER_LENGTH = "Inference-Header-Content-Length"
NUMBERS = {"FP32": "<f4", "FP64": "<f8", "INT32": "<i4", "INT64": "<i8"}


class Parameters(BaseModel):
    binary_data_size: NonNegativeInt | None = None
    binary_data: bool | None = None
    binary_data_output: bool = False


class Input(BaseModel):
    name: str
    shape: list[NonNegativeInt]
    datatype: str
    data: list[Any] | None = None
    parameters: Parameters = Parameters()


class Output(BaseModel):
    name: str
    parameters: Parameters = Parameters()


class Inference(BaseModel):
    id: str | None = None
    inputs: list[Input]
    outputs: list[Output] = []
    parameters: Parameters = Parameters()


def routes(service: Service) -> APIRouter:
    router = APIRouter(prefix="/v2", tags=["Open Inference Protocol"])

    def model_name(request: Request) -> str:
        service.model(name := request.path_params["name"])
        if request.path_params.get("version", VERSION) != VERSION:
            raise HTTPException(404, f"this model has only version {VERSION}.")
        return name

    @router.get("")
    async def server_metadata() -> Record:
        return {"name": "polyhead", "version": version("polyhead"), "extensions": ["binary_tensor_data"]}

    @router.get("/health/live")
    async def live() -> Record:
        return {"live": True}

    @router.get("/health/ready")
    async def ready() -> Record:
        """The models are loaded before the server answers at all."""
        return {"ready": True}

    @router.get("/models/{name}/ready")
    @router.get("/models/{name}/versions/{version}/ready", include_in_schema=False)
    async def model_ready(name: str, request: Request) -> Record:
        return {"name": model_name(request), "ready": True}

    @router.get("/models/{name}")
    @router.get("/models/{name}/versions/{version}", include_in_schema=False)
    async def model_metadata(name: str, request: Request) -> Record:
        fields = service.model(model_name(request)).columns.names
        inputs, outputs = ([{"name": n, "datatype": "BYTES", "shape": [-1]} for n in ns] for ns in (fields, [OUTPUT]))
        return {"name": name, "versions": [VERSION], "platform": "polyhead", "inputs": inputs, "outputs": outputs}

    @router.post("/models/{name}/infer")
    @router.post("/models/{name}/versions/{version}/infer", include_in_schema=False)
    async def infer(name: str, request: Request) -> Response:
        async with service.admit(model_name(request), request) as body:
            wanted, binary = _parse(body, request.headers.get(HEADER_LENGTH))
            service.check_count(wanted.inputs[0].shape[0])
            predicted = await service.predict(name, _records(wanted.inputs, binary))
            return _response(name, wanted, [json.dumps(row[OUTPUT]) for row in predicted])

    return router


def _parse(body: bytes, header_length: str | None) -> tuple[Inference, bytes]:
    """The JSON part, and the binary tensors after it."""
    length = header_length or str(len(body))
    require(length.isascii() and length.isdigit() and len(length) < 12, f"{HEADER_LENGTH} must be a number.")
    try:
        wanted = Inference.model_validate(parse_json(body[: int(length)]))
    except ValidationError as error:
        first = error.errors()[0]
        raise PolyheadError(f"{'.'.join(map(str, first['loc'])) or 'the body'}: {first['msg']}.") from None
    require(wanted.inputs and all(0 < len(each.shape) < 3 for each in wanted.inputs), "give inputs of shape [rows].")
    require(len({each.shape[0] for each in wanted.inputs}) == 1, "the inputs differ in their number of rows.")
    require(len({each.name for each in wanted.inputs}) == len(wanted.inputs), "two inputs have the same name.")
    require(all(output.name == OUTPUT for output in wanted.outputs), f"the only output is '{OUTPUT}'.")
    return wanted, body[int(length) :]


def _records(inputs: list[Input], binary: bytes) -> list[Record]:
    """A tensor of shape [rows, n] gives each row a list, such as its references."""
    columns, done = {}, 0
    for each in inputs:
        with located(f"input '{each.name[:80]}'"):
            require(each.datatype in ("BYTES", *NUMBERS), f"its datatype must be BYTES or one of {', '.join(NUMBERS)}.")
            if (size := each.parameters.binary_data_size) is None:
                values = [v for item in each.data or [] for v in (item if isinstance(item, list) else [item])]
            else:
                require(done + size <= len(binary), "its binary data is cut short.")
                values, done = _decode(binary[done : done + size], each.datatype), done + size
            require(len(values) == math.prod(each.shape), f"it has {len(values)} elements, but the shape {each.shape}.")
            require(width := math.prod(each.shape[1:]), "its rows are empty.")
        columns[each.name] = (
            [values[row * width : (row + 1) * width] for row in range(each.shape[0])] if width != 1 else values
        )
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _decode(data: bytes, datatype: str) -> list[Any]:
    try:
        return list(_strings(data)) if datatype == "BYTES" else np.frombuffer(data, NUMBERS[datatype]).tolist()
    except ValueError:
        raise PolyheadError(f"its binary data is not {'UTF-8 strings' if datatype == 'BYTES' else datatype}.") from None


def _strings(data: bytes) -> Iterator[str]:
    """Each has its length before it, in four bytes."""
    end = 0
    while end < len(data):
        start = end + 4
        end = start + int.from_bytes(data[end:start], "little")
        require(end <= len(data), "a string is cut short.")
        yield data[start:end].decode()


def _response(name: str, wanted: Inference, predictions: list[str]) -> Response:
    output: Record = {"name": OUTPUT, "datatype": "BYTES", "shape": [len(predictions)]}
    answer = {"model_name": name, "model_version": VERSION, "outputs": [output]} | wanted.model_dump(
        include={"id"}, exclude_none=True
    )
    binary = wanted.outputs[0].parameters.binary_data if wanted.outputs else None
    if not (wanted.parameters.binary_data_output if binary is None else binary):
        output["data"] = predictions
        return json_response(answer)
    data = b"".join(len(text).to_bytes(4, "little") + text.encode("ascii") for text in predictions)
    output["parameters"] = {"binary_data_size": len(data)}
    header = json.dumps(answer).encode()
    return Response(header + data, 200, {HEADER_LENGTH: str(len(header))}, "application/octet-stream")
