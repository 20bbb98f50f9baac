"""Errors, completions and token counts, in the shapes that real servers use."""

import math

import pytest

from kairos.models.served.completions import letter_logprobs, read_completion
from kairos.models.served.endpoints import OTHER, Endpoint
from kairos.models.served.faults import Fault, Kind, classify, retry_after
from kairos.models.served.usage import CAP_IGNORED, NO_USAGE, PROMPT_CUT, Usage
from kairos.models.settings import Runtime
from tests.support.requests import ask
from tests.support.server import completion

SENT = dict.fromkeys(["model", "temperature", "seed", "top_k", "min_p", "max_tokens", "n", "logprobs"], 1)
ENDPOINT = Endpoint("http://localhost/v1", OTHER, True)


def said(message, **fields):
    return {"error": {"message": message, **fields}}


def over_quota(period):
    return [said("You exceeded your current quota.", details=[{"violations": [{"quotaId": f"Requests{period}"}]}])]


@pytest.mark.parametrize(
    ("status", "payload", "kind"),
    [
        (429, said("Rate limit reached for tokens per min."), Kind.THROTTLED),
        (429, said("You exceeded your current quota.", code="insufficient_quota"), Kind.FATAL),
        (429, over_quota("PerMinute"), Kind.THROTTLED),
        (429, over_quota("PerDay"), Kind.FATAL),
        (429, said("Rate limit reached: Limit 30000, Used 29000, Requested 2000."), Kind.THROTTLED),
        (500, said("Internal error in seed"), Kind.CRASHED),
        (400, said("For this model `temperature` is deprecated."), Kind.PARAMETER),
        (400, said("'max_tokens' is not supported with this model. Use 'max_completion_tokens'."), Kind.PARAMETER),
        (402, said("Insufficient credits", code=402), Kind.FATAL),
        (200, said("Rate limited upstream", code=429), Kind.THROTTLED),
        (400, [said("API key not valid. Please pass a valid API key.")], Kind.FATAL),
        (403, said("Your input was flagged"), Kind.ITEM),
        (403, said("Country not supported"), Kind.FATAL),
        (400, said("Filtered; please retry.", code="content_filter"), Kind.ITEM),
        (400, said("'max_tokens' is too large: 9. This model's maximum context length is 8."), Kind.ITEM),
        (400, {"object": "error", "message": "Input exceeds the maximum allowed length (9 tokens)"}, Kind.ITEM),
        (400, said("request (9 tokens) exceeds the available context size (8 tokens)"), Kind.ITEM),
        (400, said("The input token count (9) exceeds the maximum number of tokens allowed (8)."), Kind.ITEM),
        (400, said("org/x is not a valid model ID"), Kind.NOT_FOUND),
        (503, said("Loading model"), Kind.TRANSIENT),
        (400, said("Nothing from ByteDance-Seed/x is allowed in an open run.\\n"), Kind.UNEXPLAINED),
    ],
)
def test_errors_are_classified(status, payload, kind):
    assert classify(status, payload, {}, SENT, ENDPOINT).kind is kind


@pytest.mark.parametrize(
    ("status", "payload", "parameters"),
    [
        (400, said("Use 'max_completion_tokens' instead.", param="max_tokens"), ("max_tokens",)),
        (400, said("Unsupported value: 'temperature' does not support 0.7 with this model."), ("temperature",)),
        (400, [said('Invalid JSON payload received. Unknown name "seed": Cannot find field.')], ("seed",)),
        (400, [said("Multiple candidates is not enabled for this model")], ("n",)),
        (400, [said("Logprobs is not enabled for this model")], ("logprobs",)),
        (403, said("You are not allowed to request logprobs from this model"), ("logprobs",)),
        (400, said("n_cmpl cannot be greater than the number of slots, please increase -np"), ("n",)),
        (422, {"detail": "Unexpected fields in the request: {'min_p', 'top_k'}"}, ("min_p", "top_k")),
        (400, said("[{'loc': ('body', 'n'), 'input': {'temperature': 1}}]"), ("n",)),
        (400, said("Provider returned error", metadata={"raw": "seed is unsupported"}), ("seed",)),
    ],
)
def test_the_refused_parameter_is_found(status, payload, parameters):
    fault = classify(status, payload, {}, SENT, ENDPOINT)
    assert (fault.kind, fault.parameters) == (Kind.PARAMETER, parameters)


def test_a_half_hidden_key_is_hidden_wholly():
    fault = classify(401, said("Incorrect API key provided: sk-proj-********wxyz."), {}, SENT, ENDPOINT)
    assert "wxyz" not in str(fault)


@pytest.mark.parametrize(
    ("headers", "body", "seconds"),
    [
        ({"retry-after": "7"}, "", 7),
        ({"retry-after": "1", "retry-after-ms": "250"}, "", 0.25),
        ({"x-ms-retry-after-ms": "1500"}, "", 1.5),
        ({"retry-after": "Tue, 02 Jan 2024 10:00:30 GMT", "date": "Tue, 02 Jan 2024 10:00:00 GMT"}, "", 30),
        ({"retry-after": "Tue, 02 Jan 2001 10:00:30 GMT"}, "", 0),
        ({}, '{"details": [{"retryDelay": "11.5s"}]}', 11.5),
        ({"retry-after": "-4"}, "", 0),
        ({"retry-after": "nan"}, "", None),
        ({"retry-after": "soon"}, "", None),
    ],
)
def test_retry_after_in_all_its_forms(headers, body, seconds):
    assert retry_after(headers, body) == seconds


@pytest.mark.parametrize(
    ("response", "text", "reasoning"),
    [
        (completion("B", reasoning="one", reasoning_content="two"), "B", "one\n\ntwo"),
        (completion("B", reasoning="same", reasoning_content="same"), "B", "same"),
        (completion([{"type": "text", "text": "B"}]), "B", ""),
        (completion(None, refusal="I will not."), "I will not.", ""),
        (completion(""), "", ""),
        (completion("half \ud83d"), "half ?", ""),
    ],
)
def test_message_shapes(response, text, reasoning):
    read = read_completion(response.body)
    assert [(r.status, r.text, r.reasoning) for r in read.replies] == [("ok", text, reasoning)] and not read.notes


def test_thinking_counted_only_in_the_total_is_still_counted():
    usage = {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 512}
    assert read_completion({**completion("B").body, "usage": usage}).completion_tokens == 502


def test_letters_are_read_where_the_answer_is_written():
    def token(text, **chances):
        alternatives = [{"token": name.replace("_", " "), "logprob": math.log(p)} for name, p in chances.items()]
        return {"token": text, "top_logprobs": alternatives}

    before = [token("C", C=1), token("</think>"), token("I", I=1), token(" say"), token(" Apple", _A=1), token(":")]
    answer = token(" B", _B=0.5, B=0.1, _A=0.2, _But=0.1)
    assert letter_logprobs({"content": [*before, answer]}) == pytest.approx({"A": math.log(0.2), "B": math.log(0.6)})
    assert letter_logprobs({"content": before}) == {}
    assert letter_logprobs({"content": None}) is letter_logprobs(None) is None


def warnings(usage, prompt, counts):
    return usage.record(ask(prompt), read_completion(completion("B", usage=counts).body))


def test_token_counts_reveal_a_cut_prompt_and_an_ignored_cap():
    assert warnings(Usage(Runtime(), None), "word " * 7900, (7900, 5)) == []
    assert warnings(Usage(Runtime(), None), "word " * 7900, (2050, 5)) == [PROMPT_CUT]
    assert warnings(Usage(Runtime(), None), ("x" + " " * 40) * 200, (400, 5)) == []
    assert warnings(Usage(Runtime(), None), "Hello", (9, 400)) == [CAP_IGNORED]


def test_a_mild_cut_shows_as_a_ceiling():
    usage = Usage(Runtime(), None)
    seen = [warnings(usage, "word " * words, (min(words, 4096), 5)) for words in (3000, 4200, 4500, 4800, 5100)]
    assert seen == [[], [], [], [], [PROMPT_CUT]]


def test_the_budget_is_estimated_when_the_server_counts_nothing():
    usage = Usage(Runtime(), None)
    assert warnings(usage, "word " * 80, None) == [NO_USAGE] and usage.spent == 100


@pytest.mark.parametrize(
    "thought",
    [
        {"type": "reasoning", "text": "Answer: A."},
        {"type": "thinking", "thinking": [{"type": "text", "text": "Answer: A."}]},
    ],
)
def test_a_thought_among_the_parts_of_the_content_is_not_the_answer(thought):
    (reply,) = read_completion(completion([thought, {"type": "text", "text": "B"}]).body).replies
    assert (reply.text, reply.reasoning) == ("B", "Answer: A.")


def test_content_of_an_unknown_shape_is_no_empty_answer():
    with pytest.raises(Fault, match="not a chat completion"):
        read_completion(completion({"text": "B"}).body)
