import pytest

from manyways.core.errors import InputError
from manyways.server.guards import MAX_BODY_BYTES

ASK = {"context": [1]}


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://elsewhere.invalid"},
        {"Origin": "http://localhost:3000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"},
        {"Host": "rebound.invalid:8642", "Origin": "http://rebound.invalid:8642"},
        {"Host": "localhost.rebound.invalid"},
        {"Host": "127.0.0.1.rebound.invalid"},
    ],
)
def test_another_sites_page_can_neither_drive_nor_read(client, study, headers):
    assert client.post("/ask", json=ASK, headers=headers).status_code == 403
    assert client.get("/status", headers=headers).status_code == 403
    assert study.status()["trials"] == 0


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1:9000", "[::1]:8642"])
def test_our_own_page_is_admitted_under_any_loopback_name(client, host):
    headers = {"Host": host, "Origin": f"http://{host}", "Sec-Fetch-Site": "same-origin"}
    assert client.post("/ask", json=ASK, headers=headers).status_code == 200


def test_a_link_opens_the_page_but_no_frame_may_hold_it(client):
    response = client.get(
        "/", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    )
    assert response.status_code == 200
    assert "frame-ancestors 'none'" in response.headers["Content-Security-Policy"]


def test_what_an_html_form_can_send_is_refused(client):
    response = client.post(
        "/ask", content='{"context": [1]}', headers={"Content-Type": "text/plain"}
    )
    assert response.status_code == 415


def test_a_token_guards_every_route(connect):
    client = connect(token="sesame")
    for route in client.app.routes:
        method = "POST" if "POST" in route.methods else "GET"
        for given in ("", "Bearer", "Bearer sesam", "sesame", "Basic sesame", b"Basic \xe9"):
            response = client.request(method, route.path, headers={"Authorization": given})
            assert response.status_code == 401
    bearer = {"Authorization": "Bearer sesame", "Host": "rig.invalid"}
    assert client.post("/ask", json=ASK, headers=bearer).status_code == 200
    assert client.get("/status", auth=("anyone", "sesame")).status_code == 200
    foreign = {**bearer, "Origin": "http://elsewhere.invalid"}
    assert client.post("/ask", json=ASK, headers=foreign).status_code == 403


@pytest.mark.parametrize("token", ["", "two words", "clé"])
def test_a_token_that_cannot_work_is_refused(connect, token):
    with pytest.raises(InputError, match="token"):
        connect(token=token)


def test_a_body_is_limited_even_with_no_stated_length(client):
    headers = {"Content-Type": "application/json"}
    full = b'{"context": [1]}'.ljust(MAX_BODY_BYTES)
    assert client.post("/ask", content=full, headers=headers).status_code == 200
    for content in (full + b" ", iter([full, b" "])):
        assert client.post("/ask", content=content, headers=headers).status_code == 413
