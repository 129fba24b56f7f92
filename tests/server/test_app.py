import threading
from concurrent.futures import ThreadPoolExecutor

import msgspec
import pytest

import manyways as mw
from manyways.server.service import OPERATIONS
from tests.toy import SQUARE, Toy

JSON = {"Content-Type": "application/json"}


def ask(client, **body):
    return client.post("/ask", json={"context": {"x": 1}, **body}).json()


def test_trials_and_optima_equal_those_from_python(client, study):
    twin = mw.Study(study.problem, mw.CREPS(), seed=0)
    for reward in range(4):
        trial = twin.ask([1])
        assert ask(client) == trial.to_dict()
        client.post("/tell", json={"id": trial.id, "reward": reward})
        twin.tell(trial, reward)
    expected = [optimum.to_dict() for optimum in twin.policy().optima([0.5])]
    assert client.get("/optima?x=0.5").json() == expected


def test_every_request_is_harmless_when_retried(client, study):
    requests = [("/ask", {"context": [1], "key": key}) for key in "abc"] + [
        ("/tell", {"id": 0, "reward": 9, "info": {"video": "0.mp4"}, "context": {"x": 1.5}}),
        ("/correct", {"id": 0, "reward": 1}),
        ("/fail", {"id": 1, "reason": "hit the wall"}),
        ("/discard", {"id": 2}),
    ]
    for route, body in requests:
        first, events = client.post(route, json=body), study.status()["events"]
        assert (first.status_code, client.post(route, json=body).json()) == (200, first.json())
        assert study.status()["events"] == events
    table = study.table()
    assert table["state"] == ["told", "failed", "discarded"]
    assert (table["reward"][0], table["x"][0], table["reason"][1]) == (1, 1.5, "hit the wall")


def test_a_key_outlives_the_server_and_a_race(connect, study):
    clients = [connect() for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        assert {trial["id"] for trial in pool.map(lambda c: ask(c, key="k"), clients)} == {0}
    assert ask(connect(), key="k") == study.pending()[0].to_dict()


def test_a_key_cannot_fetch_a_trial_meant_for_another_context(client):
    ask(client, key="k")
    assert client.post("/ask", json={"context": [2], "key": "k"}).status_code == 409


def test_the_server_sees_other_processes_trials(client, study):
    trial = study.ask([1])
    assert client.get("/pending").json() == [trial.to_dict()]
    study.tell(trial, 1.0)
    assert client.get("/status").json() == study.status()


def test_a_result_does_not_wait_for_a_slow_ask(connect, tmp_path):
    began, told = threading.Event(), threading.Event()

    class Slow(Toy):
        def propose(self, state, contexts, pending):
            if pending.next_id:
                began.set()
                assert told.wait(30)
            return super().propose(state, contexts, pending)

    mw.Study(SQUARE, Slow(), tmp_path / "slow.study").ask()
    client = connect(tmp_path / "slow.study", search=Slow())
    with ThreadPoolExecutor() as pool:
        asking = pool.submit(client.post, "/ask", headers=JSON)
        assert began.wait(30)
        assert client.post("/tell", json={"id": 0, "reward": 1}).status_code == 200
        told.set()
        assert asking.result().json()["id"] == 1


@pytest.mark.parametrize(
    ("route", "body", "code", "words"),
    [
        ("/ask", "{}", 400, "context is missing"),
        ("/ask", '{"context": {"x": 7}}', 400, "outside its range"),
        ("/ask", '{"context": [1], "key": ""}', 400, "$.key"),
        ("/ask?key=k", '{"context": [1]}', 400, "in the body"),
        ("/tell", '{"id": 1, "reward": NaN}', 400, "not valid"),
        ("/tell", '{"id": 1, "reward": 1e999}', 400, "not valid"),
        ("/tell", '{"id": 1, "reward": null}', 400, "POST /fail"),
        ("/tell", '{"id": 1, "reward": "1"}', 400, "$.reward"),
        ("/tell", '{"id": 1, "rewart": 1}', 400, "rewart"),
        ("/tell", '{"id": true, "reward": 1}', 400, "$.id"),
        ("/tell", '{"id": 1, "info": ' + "[" * 100_000, 400, "not valid"),
        ("/fail", b'{"id": 1, "reason": "\xff"}', 400, "not valid"),
        ("/tell", '{"id": 9, "reward": 1}', 404, "no trial 9"),
        ("/tell", '{"id": 0, "reward": 2}', 409, "POST /correct"),
        ("/optima", None, 400, "['x']"),
        ("/optima?x=far", None, 400, "'far'"),
        ("/optima?x=1&x=2", None, 400, "twice"),
        ("/ask", None, 405, "/openapi.json"),
        ("/absent", None, 404, "/openapi.json"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_mistakes_are_refused_in_json_and_change_nothing(client, study, route, body, code, words):
    study.tell(study.ask_many(2, [1])[0], 1.0)
    before = study.status()
    response = client.request("POST" if body else "GET", route, content=body, headers=JSON)
    assert (response.status_code, study.status()) == (code, before)
    assert words in response.json()["error"]


def test_optima_before_any_result_are_a_conflict(client):
    assert client.get("/optima?x=1").status_code == 409


def test_answers_have_the_fields_that_openapi_describes(client):
    bodies = {"ask": {"context": [1]}, "fail": {"id": 1}, "discard": {"id": 1}}
    for _ in range(2):
        ask(client)
    described = client.get("/openapi.json").json()
    assert list(described["paths"]) == [f"/{name}" for name in OPERATIONS]
    for name, operation in OPERATIONS.items():
        [(method, entry)] = described["paths"][f"/{name}"].items()
        body = bodies.get(name, {"id": 0, "reward": 1}) if "requestBody" in entry else None
        query = {given["name"]: given["schema"]["maximum"] for given in entry.get("parameters", ())}
        answer = client.request(method, f"/{name}", json=body, params=query).json()
        assert msgspec.to_builtins(msgspec.convert(answer, operation.response)) == answer


def test_the_page_is_drawn_once_for_each_change(client, study, monkeypatch):
    monkeypatch.setattr("manyways.report.render", lambda *_: str(next(drawings)))
    drawings = iter(range(9))
    pages = [client.get("/").text, client.get("/").text]
    study.ask([1])
    assert [*pages, client.get("/").text] == ["0", "0", "1"]
