import pytest
from hypothesis import given
from hypothesis import strategies as st

from kairos.answers.free import canonical, extract_free


@pytest.mark.parametrize(
    ("kind", "reply", "expected"),
    [
        ("math", "6 times 7.\nFinal answer: 42", "42"),
        ("math", "**Final answer: -42**", "-42"),
        ("math", "**Final Answer:** $1,200$.", "1,200"),
        ("math", "Final answer:\n\\[\n\\boxed{\\frac{1}{2}}\n\\]", r"\frac{1}{2}"),
        ("math", "### Final Answer\n42", "42"),
        ("math", r"First \boxed{3}, but really $\boxed{4}$.", "4"),
        ("math", "\\boxed{3} was a slip.\nFinal answer: 4", "4"),
        ("math", "3 + 4 = 7\n#### 7", "7"),
        ("math", "Final answer: She pays 18 dollars in all.", "18"),
        ("math", "Final answer: 5\nMaya says the answer is 9.", "5"),
        ("math", "The answer is 5. Maya says the answer is 9.", "5"),
        ("math", "Final answer: 5\nMaya: Final answer: 9", "5"),
        ("math", "Final answer: 5\n\nQuestion: And 2 + 2?\nFinal answer: 4", "5"),
        ("math", "She has 3 boxes of 4, so she has 12 eggs.", "12"),
        ("math", "10 - 3 = 7", "7"),
        ("math", r"So the area is $\frac{1}{2}$.", r"\frac{1}{2}"),
        ("math", r"2\sqrt{3}", r"2\sqrt{3}"),
        ("math", "Maya says the answer is 9.", None),
        ("math", "I cannot solve problem 3.", None),
        ("math", "That is a hard one.", None),
        ("math", "<think>Final answer: 5", None),
        ("math", "Final answer:", None),
        ("math", "Answer: Let us go step by step.\n9 * 2 = 18\nSo she makes 18 in all.", "18"),
        ("math", "Answer:\n1. First, 16 - 7 = 9\n2. She makes 18 dollars.", "18"),
        ("math", "Answer: She pays 18 dollars.\nThat is 9 times 2.", "18"),
        ("math", "Final answer: 18. She sells 9 eggs.", "18"),
        ("math", "Final answer: 18 (9 eggs at 2 each)", "18"),
        ("math", "Final answer: 18 (or maybe 19)", "18 (or maybe 19)"),
        ("math", "Final answer: more than 18", "more than 18"),
        ("math", "Final answer: 18 and a half", "18 and a half"),
        ("math", "The answer is not 18.", None),
        ("math", "So it is −18 in all.", "−18"),
        ("math", "So it is .5 in all.", ".5"),
        ("math", r"So it is \(1{,}200\) in all.", "1{,}200"),
        ("math", "Also bleiben 1,5 Liter übrig.", "1,5"),
        ("math", "Il reste donc 1 200,50 € en tout.", "1 200,50"),
        ("math", "So she is left with -€18 in all.", "-€18"),
        ("math", "Answer: 5\nLet me reread it.\nQuestion: How many are left?\nFinal answer: 4", "4"),
        ("math", "analysisFinal answer: 5. No.assistantfinal4", "4"),
        ("short", "<|channel>thought\nFinal answer: oak", None),
        ("reading", "Final answer: “Lyon”", "Lyon"),
        ("reading", "Lyon\nThe answer is found in the second line.", "Lyon"),
        ("short", r"\boxed{\text{False}}", "False"),
        ("reading", "Final answer: the north gate.", "the north gate"),
        ("reading", "The north gate\nIt is named in the second line.", "The north gate"),
        ("reading", "The answer is St. Ives.", "St. Ives"),
        ("reading", "The answer is Lyon. It lies on two rivers.", "Lyon"),
        ("reading", "<think>Paris?</think><answer>Lyon</answer>", "Lyon"),
        ("reading", "I don't know.", None),
        ("reading", "", None),
        ("short", "Final answer: ) ] >", ") ] >"),
        ("short", "Final answer: (A)", "(A)"),
        ("short", "Final answer: `'*a_b* $c$.'`", "'*a_b* $c$.'"),
        ("short", "Final answer: 'answer: no'", "'answer: no'"),
        ("short", "Final answer:\n```python\n[1, 2]\n```", "[1, 2]"),
        ("short", "Sorting them:\napple pear", "apple pear"),
        ("code", "```python\nprint(1)\n```\nBetter:\n```python\nprint(2)\n```\nOutput:\n```\n2\n```", "print(2)"),
        ("code", "```\nprint(3)\n```", "print(3)"),
        ("code", "  ```py\n  if x:\n      f()\n  ```", "if x:\n    f()"),
        ("code", "print(4)", "print(4)"),
        ("code", "Sorry", None),
        ("code", "```cpp\nint main() {}\n```", None),
    ],
)
def test_extraction(kind, reply, expected):
    assert extract_free(reply, kind) == expected


@pytest.mark.parametrize(
    ("kind", "alike", "different"),
    [
        ("math", ["1,200", "$1200", "1200.0", "1200 dollars", "x = 1200"], "-1200"),
        ("math", ["0.5", "1/2", r"\dfrac{1}{2}", r"\frac12"], "2"),
        ("math", [r"2\sqrt{3}", r"2 \sqrt3"], r"3\sqrt{2}"),
        ("reading", ["The North Gate.", "north gate"], "south gate"),
        ("short", [") ]", ")]"], "] )"),
        ("short", ["{'a': 1, 'b': 2}", '{"b":2,"a":1}'], "{'A': 1, 'b': 2}"),
        ("short", ["'ab'", '"ab"'], "'Ab'"),
        ("code", ["f()\n\ng()  ", "f()\ng()"], "g()"),
    ],
)
def test_spellings_of_one_answer_vote_together(kind, alike, different):
    assert len({canonical(answer, kind) for answer in alike}) == 1
    assert canonical(different, kind) != canonical(alike[0], kind)


@given(st.text() | st.text("0123456789,.-/\\{}$ frac"), st.sampled_from(["math", "reading", "short", "code"]))
def test_any_reply_can_be_read_and_counted(reply, kind):
    answer = extract_free(reply, kind)
    assert answer is None or isinstance(canonical(answer, kind), str)
