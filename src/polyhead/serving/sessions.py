"""Opening ONNX graphs, with ONNX Runtime's telemetry off."""

import os
from pathlib import Path

from polyhead.errors import PolyheadError, first_line

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # it is on by default, and starts as the library loads

import onnxruntime

onnxruntime.disable_telemetry_events()
CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"


def has_cuda() -> bool:
    return CUDA in onnxruntime.get_available_providers()


def open_session(path: Path, provider: str = CPU) -> onnxruntime.InferenceSession:
    """It computes in the thread that calls it. One call for each core is faster than all cores on each call."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # it would keep a plan for each shape
    options.log_severity_level = 4  # errors are raised too
    try:
        return onnxruntime.InferenceSession(path, options, [(CUDA, {"use_tf32": 0}) if provider == CUDA else CPU])
    except Exception as error:  # its errors share no narrower class
        raise PolyheadError(f"{path} is missing or damaged: {first_line(error)}") from error
