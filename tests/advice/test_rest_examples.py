"""Every example on the REST page works as it stands, and changes no fact about real advice."""

import json
from urllib.parse import quote, urlencode

import pytest

from consuasor_advice import services
from consuasor_advice.exchange.facts import export_facts
from tests.advice.test_advice_api import OPEN_TO_MEMBERS, caller


def send_examples(client, only=None):
    """As the page does: the body's example, and those of the required parameters."""
    schema, statuses = client.ok("get", "schema/"), {}
    for path, methods in schema["paths"].items():
        for method, operation in methods.items():
            if only and operation["operationId"] not in only:
                continue
            given = {"path": {}, "query": {}}
            for parameter in operation.get("parameters", ()):
                if parameter.get("required"):
                    given[parameter["in"]][parameter["name"]] = parameter["example"]
            address = path[1:].format_map({name: quote(each) for name, each in given["path"].items()})
            body = ""
            if "requestBody" in operation:
                name = operation["requestBody"]["content"]["application/json"]["schema"]["$ref"].split("/")[
                    -1
                ]
                body = json.dumps(schema["components"]["schemas"][name]["example"])
            query = urlencode(given["query"], doseq=True)
            reply = client.generic(method.upper(), f"{address}?{query}", body, "application/json")
            statuses[operation["operationId"]] = reply.status_code < 300 or reply.json()
    return statuses


def facts():
    """One example starts a new trial, as it says."""
    return [json.loads(line) | {"trial_started": 0} for line in "".join(export_facts("coach")).splitlines()]


@pytest.mark.parametrize("reader", ["member", "advised member", "administrator"])
def test_the_examples_work_twice_over_and_leave_nothing_false(world, reader):
    client = caller(is_superuser=reader == "administrator")
    services.record_experiences("coach", world.table(40))
    services.set_promise("coach", "a1", "slim", {"slim": 0.4})
    services.link_adviser("coach", "a1", "someone")
    services.set_overrides("actions", {"term": ["run"], "other": ["swim"], "value": [0.9]})
    if reader == "advised member":
        services.advise("coach", adviser="a0", advisee=client.key, goal="fit", plan="run")
    before, only = facts(), None if reader == "administrator" else OPEN_TO_MEMBERS
    for _ in range(2):
        statuses = send_examples(client, only)
        assert statuses == dict.fromkeys(only or statuses, True)
    assert facts() == before
