import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode

from tests.server.serving import start


def operations(server, tag):
    spec = server.http.get("/openapi.json").json()
    return [
        (method.upper(), path)
        for path, methods in spec["paths"].items()
        for method, operation in methods.items()
        if operation["tags"] == [tag]
    ]


@pytest.mark.parametrize("mode", list(GenerationMode))
def test_schemathesis_finds_no_server_error(pairs_server, mode):
    """Half of the cases name a real session, so that they get past the 404."""
    server = pairs_server
    schema = schemathesis.openapi.from_url(f"{server.url}/openapi.json")
    session, statuses = start(server)["session"], set()
    for method, path in operations(server, "games") + operations(server, "designer"):
        operation = schema[path][method]
        if mode == GenerationMode.NEGATIVE and not (method == "POST" and "report" not in path):
            continue
        if (method, path) == ("POST", "/dashboard/report"):
            continue  # It takes no input, and starts an analysis.

        @settings(max_examples=12, suppress_health_check=list(HealthCheck))
        @given(operation.as_strategy(generation_mode=mode), st.booleans())
        def call(case, real):
            if real and "session" in (case.path_parameters or {}):
                case.path_parameters["session"] = session
            bearer = {"Authorization": f"Bearer {server.token}"}
            reply = case.call(headers=bearer, params={"token": server.token})
            statuses.add(reply.status_code)
            assert reply.status_code < 500, reply.text

        call()
    assert 422 in statuses
    assert 401 not in statuses
    assert mode == GenerationMode.NEGATIVE or 200 in statuses
    assert not server.errors()


def test_no_designer_route_answers_without_the_token(server):
    session = start(server, player="guarded")["session"]
    routes = operations(server, "designer")
    assert len(routes) == 7
    for method, path in routes:
        for wrong in (None, "", "é", session, server.token[:-1]):
            query = {"session": session, "player": "guarded"}
            query |= {} if wrong is None else {"token": wrong}
            assert server.http.request(method, path, params=query).status_code == 401
        headers = {"Authorization": f"Bearer {session}"}
        assert server.http.request(method, path, headers=headers).status_code == 401
