"""The server answers its own page, and nobody else."""

import json
import socket
from http.client import HTTPConnection

import pytest
from visiting import serving, table

from teeter.experiments.browser.server import HOST, MAX_REQUEST


@pytest.fixture(scope="module")
def server():
    with serving(table("jenga", levels=3)) as running:
        yield running


def fetch(server, path, body=None, **headers):
    connection = HTTPConnection(server.url.removeprefix("http://"), timeout=60)
    try:
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request("GET" if body is None else "POST", path, body, headers)
        response = connection.getresponse()
        return response.status, response.read().decode()
    finally:
        connection.close()


def test_a_port_in_use_is_named(command):
    with socket.create_server((HOST, 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port} is in use" in command(f"play jenga --port {port}", 2)


def test_only_the_pages_own_origin_is_answered(server):
    assert fetch(server, "/news", Origin=server.url)[0] == 200
    assert fetch(server, "/news", Host="localhost:9", Origin="http://localhost:9")[0] == 200
    assert fetch(server, "/", Sec_Fetch_Site="cross-site")[0] == 200
    for headers in (
        *({"Origin": other} for other in ("http://other.test", "null", f"http://{HOST}:1")),
        {"Host": "other.test"},
        {"Host": "other.test", "Origin": "http://other.test"},
        {"Sec_Fetch_Site": "same-site"},
    ):
        assert fetch(server, "/news", **headers)[0] == 403
        assert fetch(server, "/deal", "", **headers)[0] == 403


@pytest.mark.parametrize("path", ["/server.py", "/../server.py", "/../static/main.js", "/move"])
def test_only_the_pages_files_are_served(server, path):
    assert fetch(server, path)[0] == 404


def test_bad_requests_are_refused_and_change_nothing(server):
    news = json.loads(fetch(server, "/news")[1])
    now = {"deal": news["deal"], "step": 0}
    legal = server.page.match.legal_actions()[0]
    for body, status in (
        ("{", 400),
        (json.dumps(now | {"actions": ["one"]}), 400),
        *((json.dumps(now | {"actions": a}), 409) for a in ([], [-1], [10**30], [legal, legal])),
        (json.dumps(now | {"step": 1, "actions": [legal]}), 409),
        (json.dumps(now | {"deal": "old", "actions": [legal]}), 409),
    ):
        assert fetch(server, "/move", body)[0] == status
    assert fetch(server, "/move", "", Content_Length=str(MAX_REQUEST + 1))[0] == 400
    assert fetch(server, "/frame?step=1") == (409, "The steps are 0 to 0, not 1.")
    assert fetch(server, "/save", "") == (409, "There is no move to save yet.")
    assert json.loads(fetch(server, "/news")[1]) == news
