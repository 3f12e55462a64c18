"""Schemathesis, seeded, against every operation of the OpenAPI document."""

import asyncio

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode, checks

from sitewarden_api.routes import ROUTES
from tests.support.steps import STEPS, filled, shape

checks.load_all_checks()
TOKEN = {"Authorization": "Bearer admin-token"}
CHECKS = [
    checks.not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]


async def a_request_that_works(tenant, operation):
    """Its path's parameters and its body, since made-up ids and URLs never get past the first check."""
    step = next(step for step in STEPS if step.shape == shape(operation.method.upper(), operation.path))
    things = {name: await tenant.thing(name) for name in step.things}
    path, _, query = (step.prefix + filled(step.path, things)).partition("?")
    parts = zip(operation.path.split("/"), path.split("/"), strict=True)
    in_path = {name.strip("{}"): value for name, value in parts if name.startswith("{")}
    return in_path, dict(pair.split("=") for pair in query.split("&") if pair), filled(step.example.body, things)


def turn(operation):
    """A channel is tried before any has a made-up address, things are read before they are spoilt, and go last."""
    deletes_websites = operation.method == "post" and operation.path.endswith(("/bulk", "/configuration"))
    return not operation.path.endswith("/test"), operation.method != "get", deletes_websites


def fuzz(operation, base_url, working, examples):
    in_path, query, body = working
    # First as it is, so that every operation's good reply is held against the document.
    sent = {"body": body, "media_type": "application/json"} if isinstance(body, dict) else {}
    sent = {"body": body.encode(), "media_type": "application/octet-stream"} if isinstance(body, str) else sent
    good = operation.Case(path_parameters=in_path, query=query, **sent)
    status = good.call_and_validate(base_url, headers=TOKEN, checks=CHECKS).status_code
    # The token is no user's, so it has no password and no sessions.
    assert status < 300 or "/account/" in operation.path, operation.label

    @seed(1)
    @settings(max_examples=examples, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    @given(st.one_of(operation.as_strategy(mode) for mode in GenerationMode), st.randoms(use_true_random=True))
    def call(case, chance):
        if chance.random() < 0.8:
            case.path_parameters = in_path
            case.query = {**case.query, **query} if isinstance(case.query, dict) else case.query
            if isinstance(case.body, dict) and isinstance(body, dict):
                case.body = body | {name: value for name, value in case.body.items() if chance.random() < 0.4}
        case.call_and_validate(base_url, headers=TOKEN, checks=CHECKS)

    call()


@pytest.mark.timeout(900)
@pytest.mark.parametrize(
    ("stores", "examples"), [("embedded", 5), pytest.param("servers", 30, marks=pytest.mark.slow)], indirect=["stores"]
)
async def test_no_input_gives_a_server_error_or_an_undocumented_reply(stores, tenants, examples):
    tenant, faults = tenants[0], []
    schema = schemathesis.openapi.from_dict(await (await tenant.api.client.get("/openapi.json")).json())
    operations = [result.ok() for result in schema.get_all_operations()]
    assert len(operations) == len(ROUTES)
    for operation in sorted(operations, key=turn):
        working = await a_request_that_works(tenant, operation)
        try:
            await asyncio.to_thread(fuzz, operation, str(tenant.api.client.make_url("")), working, examples)
        except BaseExceptionGroup as failures:
            faults += [
                f"{operation.label}: {str(failure)[:600]}\n{failures.message[-900:]}" for failure in failures.exceptions
            ]
    if faults:
        pytest.fail("\n\n".join(faults), pytrace=False)
