"""The application: the plain JSON routes, the page and the metrics, beside the v2 routes."""

from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.responses import FileResponse
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException as AnyHTTPException

from polyhead.data.fields import Record
from polyhead.serving.http import v2
from polyhead.serving.http.service import Service, json_response, parse_json

PAGE = Path(__file__).parent
POLICY = {"Content-Security-Policy": "default-src 'self'; style-src 'unsafe-inline'; img-src data:"}
# FastAPI would hand traces, and errors that may quote a text, to any OpenTelemetry exporter in the environment.
NO_TELEMETRY = dict.fromkeys(["tracing", "metrics", "logs", "auto_configure"], False)


def create_app(service: Service) -> FastAPI:
    app = FastAPIOffline(redoc_url=None, title="Polyhead", version=version("polyhead"), telemetry=NO_TELEMETRY)
    documented = _documentation(service)

    @app.exception_handler(AnyHTTPException)
    async def refuse(_: Request, error: AnyHTTPException) -> Response:
        return json_response({"error": error.detail}, error.status_code, error.headers)

    @app.post("/predict", tags=["JSON"], openapi_extra=documented)
    async def predict(request: Request) -> Response:
        """The same as the next route, for a server with one model."""
        if len(service.models) > 1:
            raise HTTPException(404, f"post to /models/NAME/predict, with one of: {', '.join(service.models)}.")
        return await predict_with(next(iter(service.models)), request)

    @app.post("/models/{name}/predict", tags=["JSON"], openapi_extra=documented)
    async def predict_with(name: str, request: Request) -> Response:
        """Send one input, or a list of them. Each comes back with `prediction` added."""
        async with service.admit(name, request) as body:
            if isinstance(inputs := parse_json(body), list):
                return json_response(await service.predict(name, inputs))
            return json_response((await service.predict(name, [inputs]))[0])

    @app.get("/models", tags=["JSON"])
    async def models() -> Record:
        """Each model's heads, and the fields that it reads."""
        return {
            name: {
                "heads": {head: codec.kind for head, codec in model.manifest.codecs.items()},
                "fields": list(model.columns.names),
            }
            for name, model in service.models.items()
        }

    @app.get("/metrics", tags=["Prometheus"])
    async def metrics() -> Response:
        return Response(generate_latest(service.registry), media_type=CONTENT_TYPE_LATEST)

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return FileResponse(PAGE / "page.html", headers=POLICY)

    @app.get("/page.js", include_in_schema=False)
    async def script() -> Response:
        return FileResponse(PAGE / "page.js")

    app.include_router(v2.routes(service))
    return app


def _documentation(service: Service) -> Record:
    """The routes read their own bodies, so as to refuse a large one early. So FastAPI cannot describe them."""
    fields = [field for model in service.models.values() for field in model.columns.fields]
    record = {"type": "object", "properties": {field.name: {} for field in fields}}
    one = {"anyOf": [record, {"type": "string", "description": "Stands for the model's first field."}]}
    several = {"type": "array", "items": one, "maxItems": service.limits.rows}
    first = next(iter(service.models.values())).columns.fields
    example = {field.name: "what a lovely day" for field in first if field.required}
    errors = {
        "400": "The body is not JSON.",
        "413": f"Over {service.limits.body_mb:g} MB or {service.limits.rows:,} inputs.",
        "422": "An input does not fit the model.",
        "503": "The queue is full.",
    }
    return {
        "requestBody": {"content": {"application/json": {"schema": {"anyOf": [one, several]}, "example": example}}},
        "responses": {status: {"description": f"{cause} `error` says more."} for status, cause in errors.items()},
    }
