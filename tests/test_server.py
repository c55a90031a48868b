"""The HTTP server, through real clients."""

import asyncio
import json
import signal
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import httpx
import numpy as np
import pytest
import tritonclient.http as triton
from conftest import FIXTURES, PATIENCE, assert_close, failure, serving, toy_rows, wait_for, web
from fastapi.testclient import TestClient
from hypothesis import given
from hypothesis import strategies as st
from tritonclient.utils import InferenceServerException, serialize_byte_tensor

import polyhead
from polyhead.config.schema import Limits
from polyhead.serving.http import batching, v2
from polyhead.serving.http.app import create_app
from polyhead.serving.http.service import Service

GRADER = FIXTURES / "format-1-bundle"
ANSWER = {"question": "so ?", "reference": "good party", "answer": "it was good"}


@pytest.fixture(scope="module")
def server(bundle):
    with serving(f"checkpoint={{mood:{bundle},exam:{GRADER}}}", "limits.body_mb=0.5", "limits.rows=300") as (url, _):
        yield url


@pytest.fixture(scope="module")
def model(bundle):
    return polyhead.load(bundle)


def post(server, body, model="mood"):
    return web.post(f"{server}/models/{model}/predict", content=body if isinstance(body, bytes) else json.dumps(body))


@pytest.mark.parametrize("body", ["a good day", {"id": "007", "Text": "bad \ud83d"}, ["great", {"text": ""}], []])
def test_it_answers_as_python_does(server, model, body):
    assert_close(post(server, body).json(), model.predict(body))


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"{'text': 1}", 400, "not JSON"),
        (b'{"text": "a", "n": NaN}', 400, "not a finite number"),
        (b"\xff\xfe\xfd", 400, "not JSON"),
        (b"[" * 100_000, 400, "not JSON"),
        ({"tweet": "a"}, 422, "input 0: it needs the field 'text'."),
        (["a", 3], 422, "input 1: expected a string or a dict"),
        ({"text": ["a"]}, 422, "expected text"),
        (["a"] * 301, 413, "the limit is 300"),
        ("a" * 600_000, 413, "limit of 0.5 MB"),
    ],
    ids=range(9),
)
def test_a_bad_request_names_its_cause(server, body, status, cause):
    answer = post(server, body)
    assert (answer.status_code, cause in answer.json()["error"]) == (status, True)


def test_a_large_body_is_refused_before_it_is_sent_or_as_it_streams(server):
    with socket.create_connection(("127.0.0.1", httpx.URL(server).port), timeout=PATIENCE) as line:
        line.sendall(b"POST /models/mood/predict HTTP/1.1\r\nHost: a\r\nContent-Length: 9999999999\r\n\r\n")
        assert b" 413 " in line.recv(100)
    assert web.post(f"{server}/models/mood/predict", content=iter([b" " * 100_000] * 6)).status_code == 413


def test_a_stalled_body_gives_up_its_place(model, monkeypatch):
    async def stalled():
        yield b'"good'
        await asyncio.sleep(5)

    monkeypatch.setattr("polyhead.serving.http.service.BODY_SECONDS", 0.05)
    service = Service({"a": model}, Limits())
    client = httpx.AsyncClient(transport=httpx.ASGITransport(create_app(service)), base_url="http://a")
    answer = asyncio.run(client.post("/predict", content=stalled()))
    assert (answer.status_code, service.requests, service.bytes) == (408, 0, 0)


def test_among_concurrent_requests_only_the_bad_one_fails(server, model):
    bodies = toy_rows(64, 7)
    bodies[20] = {"tweet": "a"}
    with ThreadPoolExecutor(16) as clients:
        answers = list(clients.map(lambda body: post(server, body), bodies))
    assert answers.pop(20).status_code == 422
    assert_close([answer.json() for answer in answers], model.predict(bodies[:20] + bodies[21:]))


def test_it_describes_itself(server):
    assert web.get(f"{server}/models").json()["mood"] == {
        "heads": {"sentiment": "classification"},
        "fields": ["text"],
    }
    assert "mood, exam" in web.post(f"{server}/predict", json="a").json()["error"]
    assert "Did you mean 'mood'?" in post(server, "a", "moood").json()["error"]
    route = web.get(f"{server}/openapi.json").json()["paths"]["/models/{name}/predict"]["post"]
    assert post(server, route["requestBody"]["content"]["application/json"]["example"]).status_code == 200
    metrics = web.get(f"{server}/metrics").text
    assert 'polyhead_requests_total{model="mood",status="200"}' in metrics
    assert "moood" not in metrics


def tensor(name, values, datatype="BYTES", binary=True):
    array = np.array(values, object if datatype == "BYTES" else np.float32)
    return triton.InferInput(name, array.shape, datatype).set_data_from_numpy(array, binary)


@pytest.mark.parametrize("binary", [True, False])
def test_a_triton_client_works(server, model, binary):
    client, texts = triton.InferenceServerClient(server.removeprefix("http://")), ["good 🎉", "", "the worst"]
    assert client.is_server_live() and client.is_server_ready() and client.is_model_ready("mood", "1")  # noqa: PT018
    assert not client.is_model_ready("other")
    assert client.get_server_metadata()["name"] == "polyhead"
    assert client.get_model_metadata("mood")["inputs"] == [{"name": "text", "datatype": "BYTES", "shape": [-1]}]
    outputs = None if binary else [triton.InferRequestedOutput("prediction", binary_data=False)]
    result = client.infer("mood", [tensor("text", texts, binary=binary)], outputs=outputs, request_id="7")
    assert result.get_response()["id"] == "7"
    assert_close(list(map(json.loads, result.as_numpy("prediction"))), [r["prediction"] for r in model.predict(texts)])

    given = {"answer": "it was good", "reference": ["table", "good party"], "max_score": 20.0}
    inputs = [tensor(key, [value], "FP32" if key == "max_score" else "BYTES", binary) for key, value in given.items()]
    [graded] = client.infer("exam", inputs).as_numpy("prediction")
    assert_close(json.loads(graded), polyhead.load(GRADER).predict(given)["prediction"])
    with pytest.raises(InferenceServerException, match="needs the field 'text'"):
        client.infer("mood", [tensor("tweet", texts, binary=binary)])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"shape": [3]}, "1 elements, but the shape [3]"),
        ({"shape": [-1]}, "inputs.0.shape.0"),
        ({"datatype": "BOOL"}, "datatype"),
        ({"parameters": {"binary_data_size": 9}}, "cut short"),
        ({"shape": [10**12, 0], "data": []}, "the limit is 300"),
    ],
)
def test_a_bad_tensor_names_its_cause(server, change, cause):
    body = {"inputs": [{"name": "text", "shape": [1], "datatype": "BYTES", "data": ["a"]} | change]}
    answer = web.post(f"{server}/v2/models/mood/infer", json=body)
    assert (answer.status_code // 100, cause in answer.json()["error"]) == (4, True)


@given(st.lists(st.text(), min_size=1))
def test_binary_strings_are_read_as_triton_writes_them(texts):
    assert (
        v2._decode(serialize_byte_tensor(np.array([text.encode() for text in texts], object)).item(), "BYTES") == texts
    )


def listens(url):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", httpx.URL(url).port)) == 0


def test_sigterm_finishes_what_is_in_flight_and_no_text_is_logged(bundle):
    def ending_after_the_signal():
        yield b'["secret good day", '
        wait_for(lambda: "polyhead_requests_in_flight 1" in web.get(f"{url}/metrics").text)
        process.send_signal(signal.SIGTERM)
        wait_for(lambda: not listens(url))
        yield b'"secret bad day"]'

    with serving(f"checkpoint={bundle}") as (url, process):
        web.post(f"{url}/predict?text=secret", json={"secret": "secret"})
        answer = web.post(f"{url}/predict", content=ending_after_the_signal())
        assert [row["prediction"]["label"] for row in answer.json()] == ["positive", "negative"]
        assert (process.wait(PATIENCE), process.stderr.read()) == (0, "")


def test_a_taken_port_is_named(server, bundle):
    assert "Choose another host= or port=" in failure("serve", f"checkpoint={bundle}", f"port={httpx.URL(server).port}")


class Gate:
    """A model that shows its batches, waits to be let through, and fails on the text "crash"."""

    def __init__(self, model, **limits):
        self.batches, self.open = [], threading.Event()
        predictor = replace(model)
        predictor.predictions = self
        self.service = Service({"a": predictor}, Limits(**limits))
        self.service.batchers["a"].idle = 1
        self.client = TestClient(create_app(self.service))

    def __call__(self, records):
        self.batches.append([record["text"] for record in records])
        assert self.open.wait(PATIENCE)
        if "crash" in self.batches[-1]:
            raise RuntimeError(f"cannot read {self.batches[-1]}")
        return records

    def answers(self, bodies):
        """The first is running, and the others wait in order, when the gate opens."""
        with self.client, ThreadPoolExecutor(len(bodies)) as clients:
            sent = []
            for body in bodies:
                sent.append(clients.submit(self.client.post, "/predict", json=body))
                while len(self.service.batchers["a"].waiting) + len(self.batches) < len(sent) and not sent[-1].done():
                    time.sleep(0.002)
            self.open.set()
            return [each.result() for each in sent]


def test_waiting_requests_share_batches_and_a_large_one_takes_turns(model, monkeypatch):
    monkeypatch.setattr(batching, "BATCH_TOKENS", 6)
    gate = Gate(model)
    answers = gate.answers(["0", list("abcdefg"), "1", "2"])
    assert ["".join(batch) for batch in gate.batches] == ["0", "abc", "12d", "efg"]
    assert [row["prediction"]["text"] for row in answers[1].json()] == list("abcdefg")


def test_a_full_queue_gives_503(model):
    answers = Gate(model, queue=2).answers(["a", "b", "c"])
    assert [answer.status_code for answer in answers] == [200, 200, 503]
    assert answers[2].headers["retry-after"] == "1"


def test_a_request_that_crashes_the_model_fails_alone_and_unquoted(model, monkeypatch):
    logged = []
    monkeypatch.setattr("polyhead.serving.http.service.log.error", lambda form, *parts: logged.append(form % parts))
    assert [answer.status_code for answer in Gate(model).answers(["a", "b", "crash", "c"])] == [200, 200, 500, 200]
    assert "RuntimeError" in logged[0]
    assert "['crash']" not in logged[0]
