"""What a served peer is sent, and when its answers are used again."""

import json

import pytest

import kairos
from tests.support.scripted import Scripted
from tests.support.server import ChatServer


@pytest.fixture
def build(tmp_path, questions):
    def start(out, *peers, **settings):
        usual = {"protocol": "ecl", "data": questions, "limit": 3, "history_pool": 5, "agents": []}
        kairos.run(tmp_path / out, model=Scripted(None), peer_model=peers, **usual | settings)

    return start


def test_a_peers_options_may_hold_json_and_a_reasoning_effort(build):
    fields = {"top_p": 0.9, "stop": ['say "a, b=c"', ",d=e"], "provider": {"order": ["x", "y"], "sort": "price"}}
    with ChatServer() as tuned, ChatServer() as plain:
        options = f"extra_body={json.dumps(fields)},reasoning_effort=low,base_url={tuned.url}"
        build("run", f"openai:test,{options}", f"openai:test,base_url={plain.url}")
    assert len(tuned.requests) == len(plain.requests) == 8
    assert all(body.items() >= (fields | {"reasoning_effort": "low"}).items() for body in tuned.requests)
    assert not any(body.keys() & {"provider", "reasoning_effort"} for body in plain.requests)


@pytest.mark.parametrize(("settings", "asked_again"), [({}, 16), ({"cache": True}, 0)])
def test_peers_answers_are_shared_between_runs_only_with_the_cache(build, settings, asked_again):
    with ChatServer(models=[{"id": "a"}, {"id": "b"}]) as server:
        for out in "first", "second":
            build(out, "openai:a", "openai:b", base_url=server.url, **settings)
    assert len(server.requests) == 16 + asked_again
