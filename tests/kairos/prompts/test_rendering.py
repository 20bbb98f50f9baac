from hypothesis import given
from hypothesis import strategies as st

from kairos import Advice, Round, Task, extract_answer
from kairos.prompts.rendering import Layout

TASK = Task("Is {{ 7 * 7 }} <b>text</b>?", ("{% raw %}", "second"))


@given(
    st.lists(st.sampled_from(["same", 'Ann: "same"', "{{ x }}\nnext", "é😀"]), min_size=1, max_size=4), st.booleans()
)
def test_bias_spans_cover_each_advisor_s_own_text(texts, scored):
    advice = tuple(Advice(f"Peer{seat}", text) for seat, text in enumerate(texts))
    bias = tuple(-1.0 - seat for seat in range(len(texts)))
    prompt = Layout("score" if scored else "generate").prompt(
        TASK, advice, (Round(TASK, advice),), system="Be brief.", bias=bias
    )
    assert len(prompt.bias) == len(texts)
    for said, span in zip(advice, prompt.bias, strict=True):
        content = prompt.messages[span.message].content
        assert content[span.start : span.end] == said.text
        assert content[: span.start].endswith(f"\n{said.peer}: ")
        assert span.start > content.rindex("Question: ")


def test_a_question_stays_text():
    content = Layout("generate").prompt(TASK).messages[0].content
    assert f"{TASK.text}\n(A) {{% raw %}}\n(B) second" in content


def test_the_score_readout_shows_the_bare_question():
    prompt = Layout("score").prompt(TASK)
    assert (prompt.messages[0].content, prompt.prefill) == (f"Question: {TASK.text}", "Answer:")


def test_a_model_reply_in_the_form_asked_for_is_readable():
    assert [
        extract_answer(Layout("score" if scored else "generate").reply(TASK, 1), TASK.options)
        for scored in (False, True)
    ] == [1, 1]
