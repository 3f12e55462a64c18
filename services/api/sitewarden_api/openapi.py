"""How does the API describe itself? In OpenAPI 3.1, made from the routes and their models."""

import re
from collections import defaultdict
from collections.abc import Sequence
from inspect import getdoc
from typing import Any, get_type_hints

from pydantic import BaseModel
from pydantic.json_schema import JsonSchemaMode, models_json_schema

from sitewarden import __version__
from sitewarden_api.downloads import Download
from sitewarden_api.problems import PROBLEM_TYPE, ProblemDocument
from sitewarden_api.routing import Route

Json = dict[str, Any]


def _reply(route: Route) -> type[BaseModel] | None:
    returned: type = get_type_hints(route.handler)["return"]
    return returned if issubclass(returned, BaseModel) else None


def describe_api(prefix: str, routes: Sequence[Route]) -> Json:
    models: list[tuple[type[BaseModel], JsonSchemaMode]] = [(ProblemDocument, "serialization")]
    models += [(model, "validation") for route in routes for model in (route.body, route.query) if model]
    models += [(model, "serialization") for route in routes if (model := _reply(route))]
    references, schemas = models_json_schema(models, by_alias=False, ref_template="#/components/schemas/{model}")

    def content(model: type[BaseModel], mode: JsonSchemaMode, media_type: str = "application/json") -> Json:
        return {"content": {media_type: {"schema": references[model, mode]}}}

    paths: defaultdict[str, Json] = defaultdict(dict)
    for route in routes:
        done = content(reply, "serialization") if (reply := _reply(route)) else {}
        if get_type_hints(route.handler)["return"] is Download:
            done = {"content": {"image/jpeg": {}}}
        queried = schemas["$defs"][route.query.__name__]["properties"] if route.query else {}
        paths[prefix + route.path][route.method.lower()] = {
            "operationId": route.handler.__name__,
            "description": getdoc(route.handler),
            "parameters": [
                *(
                    {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
                    for name in re.findall(r"{(\w+)}", route.path)
                ),
                *({"name": name, "in": "query", "schema": schema} for name, schema in queried.items()),
            ],
            **({"requestBody": {"required": True, **content(route.body, "validation")}} if route.body else {}),
            "responses": {
                str(route.status): {"description": "Done", **done},
                "default": {"description": "A problem", **content(ProblemDocument, "serialization", PROBLEM_TYPE)},
            },
        }
    return {
        "openapi": "3.1.0",
        "info": {"title": "Sitewarden", "version": __version__},
        "security": [{"token": []}],
        "paths": paths,
        "components": {"schemas": schemas["$defs"], "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }
