import numpy as np
import pytest

from baremem import Router
from kairos import IncompleteError, KairosError
from tests.support.crews import Teammate
from tests.support.plugins import lending
from tests.support.server import ChatServer, error


def teach(router, rounds):
    for number in range(rounds):
        for question, expert in (f"Where was poet{number} born?", "atlas"), (f"Who founded firm{number}?", "ledger"):
            for worker in router.rank(question):
                router.record(question, worker, worker == expert)


@pytest.mark.parametrize("model", [None, Teammate()])
def test_it_ranks_by_the_kind_of_question(model):
    router = Router(["atlas", "ledger"], model)
    assert router.reliabilities("Anything?") == {"atlas": 0.5, "ledger": 0.5}
    teach(router, 30)
    assert router.rank("Where was Ibsen born?") == ["atlas", "ledger"]
    assert router.rank("Who founded Lego?") == ["ledger", "atlas"]


@pytest.mark.parametrize("rounds", [3, 20])
def test_a_saved_memory_comes_back_and_takes_new_workers(tmp_path, rounds):
    router, later = Router(["atlas", "ledger"]), Router(["ledger", "atlas", "newcomer"])
    teach(router, rounds)
    router.save(tmp_path / "router.safetensors")
    later.restore(tmp_path / "router.safetensors")
    assert router.reliabilities("Who founded Lego?").items() < later.reliabilities("Who founded Lego?").items()
    with pytest.raises(KairosError, match="these settings"):
        Router(["atlas"], dims=4).restore(tmp_path / "router.safetensors")


def test_it_delegates_to_served_workers_and_functions():
    with ChatServer(answer=lambda body, rng: "Answer: Skien") as server:
        with Router({"served": f"openai:test,base_url={server.url}", "guess": lambda question: "Oslo"}) as router:
            router.record("Warm up?", "guess", True)
            first = router.delegate("Where was Ibsen born?", accept="Skien".__eq__)
            router.feedback(first, "Skien")
            second = router.delegate("Where was Ibsen born?", accept=lambda answer: False, budget=1)
        assert len(server.requests) == 2
    assert (first.reports, first.answer, first.accepted) == ({"guess": "Oslo", "served": "Skien"}, "Skien", True)
    assert (second.reports, second.accepted) == ({"served": "Skien"}, False)


def test_a_worker_who_starts_badly_is_tried_again():
    last_calls = {}
    for name, settings in {"greedy": {"explore": 0}, "default": {}}.items():
        router = Router(["expert", "fair"], **settings)
        router.record("First?", "expert", False)
        for number in range(200):
            last_calls[name] = worker = router.rank("Next?")[0]
            router.record("Next?", worker, worker == "expert" or number % 3 < 2)
    assert last_calls == {"greedy": "fair", "default": "expert"}


def test_feedback_keeps_signs_and_a_blank_reply_is_no_answer():
    router = Router({"blank": lambda _: " ", "minus": lambda _: "-5", "plus": lambda _: "5.0"})
    job = router.delegate("How many?", accept=lambda answer: False, budget=3)
    router.feedback(job, "5")
    chances = router.reliabilities("How many?")
    assert job.reports["blank"] is None
    assert chances["minus"] < 0.5 < chances["plus"]


def test_a_failed_request_is_not_held_against_a_worker():
    with (
        ChatServer(script=lambda body: error(400, "filtered", code="content_filter")) as server,
        Router({"served": f"openai:test,base_url={server.url}"}) as router,
    ):
        job = router.delegate("Where?")
        router.feedback(job, "Skien")
        assert (job.answer, job.failed, router.reliabilities("Where?")) == (None, ("served",), {"served": 0.5})


def test_another_worker_steps_in_when_a_server_is_lost():
    def lost(text):
        raise IncompleteError("Lost the server.")

    with (
        lending(lambda name: Teammate(lost)),
        Router({"served": "lent:lost", "spare": lambda question: "Skien"}) as router,
    ):
        router.record("Where?", "served", True)
        job = router.delegate("Where?")
    assert (job.answer, job.failed) == ("Skien", ("served",))


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda: Router("ab"), "list of different names"),
        (lambda: Router(["a"], gamma=1), "no setting"),
        (lambda: Router(["a"], explore=-1), "explore"),
        (lambda: Router({"a": None}), "name or a function"),
        (lambda: Router({"a": len}).delegate("Why?"), "text or None"),
        (lambda: Router(["a"]).rank(" "), "not empty"),
        (lambda: Router(["a"]).record("Why?", "b", True), "Unknown worker"),
        (lambda: Router(["a"]).record("Why?", "a", "no"), "True or False"),
        (lambda: Router(["a"]).record("Why?", "a", np.array([True, False])), "True or False"),
        (lambda: Router(["a"]).delegate("Why?"), "only by name"),
        (lambda: Router({"a": str}).delegate("Why?", budget=0), "at least one call"),
    ],
)
def test_misuse_is_explained(misuse, message):
    with pytest.raises(KairosError, match=message):
        misuse()
