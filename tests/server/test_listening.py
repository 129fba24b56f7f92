import signal
import socket

import httpx
import pytest

from manyways.core.errors import InputError
from manyways.server import serve


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "rig.invalid"])
def test_no_other_address_is_bound_without_a_token(study, monkeypatch, host):
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it listened"))
    with pytest.raises(InputError, match="--token"):
        serve(study.path, host=host)


def test_a_port_in_use_is_explained(study):
    with socket.create_server(("127.0.0.1", 0)) as ours, pytest.raises(InputError, match="in use"):
        serve(study.path, port=ours.getsockname()[1])


def test_a_real_server_takes_its_token_from_the_environment_and_stops_cleanly(
    study, launch, monkeypatch
):
    monkeypatch.setenv("MANYWAYS_TOKEN", "sesame")
    url, process = launch(study.path)
    trial = study.ask([1])
    with httpx.Client(base_url=url, trust_env=False) as client:
        body = {"id": trial.id, "reward": 2.5}
        assert client.post("/tell", json=body).status_code == 401
        assert client.post("/tell", json=body, auth=("", "sesame")).status_code == 200
    process.send_signal(signal.SIGINT)
    _, said = process.communicate(timeout=60)
    assert (process.returncode, len(said.splitlines())) == (0, 1)
    assert study.table()["reward"].tolist() == [2.5]
