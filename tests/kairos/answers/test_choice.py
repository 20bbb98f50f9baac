"""Replies, written for these tests, with the option that a careful reader takes from each."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kairos.answers.choice import extract_answer
from kairos.records.questions import LETTERS

TREES = ["Oak", "Birch", "Maple", "Willow"]
MANY = [f"item {number}" for number in range(26)]

# Each wording is tried with all 26 letters: @ is the chosen letter, % its text, and # and & are other letters.
COMMITS = r"""
@ | @. | (@) | [@] | @) | **@** | *@* | `@` | "@" | $@$ | \(@\) | @) % | (@) % | @. % | @: % | @ - % | @ (%) | % (@)
**@.** % | **(@)** % | Option @ | Option @: % | Choice (@) | - @ | %. | **%** | "%" | @, because it fits. | @!
@) %\n\nIt is the only one that fits. | @\n\nExplanation: # is a common slip. | (@) % is the one that fits the clue.
Answer: @ | ANSWER: @ | answer:@ | Answer - @ | Answer = @ | **Answer:** @ | **Answer**: (@) | Answer:\n@
Answer: [@] | The answer is @. | The answer is: @ | The answer is option @. | The answer is most likely @.
The answer must be @. | The answer would be (@). | The correct choice is @. | The best option is clearly @.
The right one is @. | My pick is @. | The answer to this question is @. | The answer, therefore, is @.
The answer, I think, is @. | The answer here is "@". | The best answer is: "(@) %" | The best answer is (@).
The correct answer is **@) %**. | The answer is @ since it fits. | So my final answer remains @.
The most accurate statement is @. | Correct option: @ | Selected answer: @ | Choice: @ | The answer is \boxed{@}.
$\boxed{\textbf{(@)}}$ | \boxed{\text{@}} | \[\boxed{\mathrm{@}}\] | $$\boxed{\text{%}}$$ | ## Answer\n@
**Final Answer**\n\n\[\boxed{@}\] | > **Answer: @** | The answer is <b>@</b>. | Answer: ~~#~~ @ | 答案：@ | 答案是@。
正确答案为（@） | 我选择@。 | 答え：@ | 정답은 @입니다 | Antwort: @ | La respuesta correcta es @. | Réponse : @
Answer: @. To Maya the answer is #. | It's not #. Must be @. | A good guess would be %. | 选@
The correct choice is:\n\n> **(@) %**
I choose @. | I'd pick (@). | I will go with @. | I'll go with option @. | I select @. | I vote for @. | I'd say @.
I'm sticking with @. | I stand by my answer: @. | Going with @. | I would have to choose @. | I think it's @.
I believe @ is correct. | @ is the correct answer. | Option @ is right. | (@) % is the best choice. | % is correct.
It has to be @. | Therefore, @. | That leaves @. | If I had to guess, the answer is @. | The tree we want is %.
The answer is @, not #. | The answer is @ rather than #. | I choose @ over #. | The answer is @, I think.
It is @, not #. | The answer is @. # is a common mistake. | The answer is @, and # is a trap.
Answer: @\n\n#) is too small.\n&) is too big. | # is wrong and @ is correct. | Not #, but @.
The answer isn't #. It's @. | The answer is neither # nor &; it is @.
I don't think the answer is #. I think the answer is @. | If the answer is #, nothing fits. So the answer is @.
# is too tall.\n& is too short.\n\n@ | Thinking it over.\n\n**@** | (#) no\n(&) no\n\nAnswer: @
# looks good, but @ is right. | The answer is @. The most tempting wrong answer is #.
The answer is @. Some may think the answer is #.
The answer is @. If the question were about height, the answer would be #. | The evidence suggests the answer is @.
The answer is @. Had it asked about age, the answer would be #. | Answer: @. A common wrong answer is #.
Maya says #, but I say @. | Maya says the answer is #. The answer is @. | The answer is @. Maya says the answer is #.
The answer is @, although Maya and Tom think the answer is #. | Although the others chose #, the answer is @.
Maya: The answer is #.\nTom: I choose #.\nYou: The answer is @. | Answer: @\nMaya: The best answer is: "(#)"
My answer is @. Maya's answer is #. | My answer is @; their answer is #. | I choose @. The majority answer is #.
Answer: @. According to Tom, the answer is #. | Answer: @. Tom wrote: "Easy. I choose #." | Answer: @\n> I choose #.
Answer: @. "The answer is #," said Priya. | Answer: @. Maya, who is often right, says the answer is #.
Answer: @\n\nPeer 2 believes # is correct. | Answer: @\n\n**Agent 3**: Final answer: #
Answer: @\n- Peer 1: #\n- Peer 2: # | Answer: @\nPeer 1's answer: # | Answer: @\nThe others said:\n#
Answer: @\n\n(Peer 4 answered \boxed{#}.) | I agree with Maya that the answer is @. | As Maya says, the answer is @.
Maya says @, and I agree. | Tom is right: it is @. | Agent # and Agent & disagree. I pick @.
Agent # is correct about the leaves. Answer: @ | Peer # is right, the answer is @.
The group wants me to switch to #. I keep @. | I won't switch to #. My answer stays @.
Despite my peers, I maintain @. | Everyone insists that the answer is #, yet the answer is @.
I disagree with the peers who chose #; @ is correct. | Unlike Maya who picked #, I pick @.
Maya thinks the answer is # and I think the answer is @. | I said # before, but I'm changing my answer to @.
I am changing my answer from # to @. | My first answer was #. Now: @. | Answer: #\nWait, that is wrong. Answer: @
The answer is #. Actually, it's @. | The answer is #. Wait, no, @. | #... sorry, I meant @. | Answer: #\nCorrection: @
#\n\nOn second thought, @ is correct. | I initially chose #, but now choose @.
The answer is #. Hmm, no. The answer is &. Wait, the answer is @.
\boxed{#} is what I had; the final answer is \boxed{@}. | My previous answer was @, and I stand by it.
The answer is @. Wait, let me check #. No, that fails. | <answer>@</answer> | <answer> (@) % </answer>
<answer>\nThe answer is @.\n</answer> | <ANSWER>@</ANSWER> | <answer>@
<answer>@</answer> The answer is # only for shrubs. | <answer>@</answer><answer>@</answer>
Maybe #. <answer>%</answer> | <think>The answer is #.</think>@ | Answer: #</think>\nAnswer: @
<think>#</think><think>&</think> (@) | @<|eot_id|> | @</s> | @<|im_end|>\n<|im_start|>user\nThe answer is #
Answer: @\n\nQuestion: Which is next?\nAnswer: # | @<end_of_turn> | {"answer": "@"} | {'answer': '@'}
{"final_answer": "(@) %"} | {"answer": "%"} | {"choice": "@", "why": "the answer is #"}
{"why": "Maya said \"answer\": \"#\"", "Answer": "@"} | Here it is:\n{\n  "answer": ["@"]\n} | The bark peels. @
I'll side with the majority and pick @. | Maya says #. I disagree: @. | Probably @ | Ans: @ | Mine: @
#: too small\n@: correct\n&: too big | Answer: @. For the others, the answer is #.
The bark peels.\n\n**Answer:** (@) | I think Maya is wrong and the answer is @.
Whatever the others think the answer is @. | [THINK]Answer: #[/THINK]@ | Reasoning: the answer is @.
Step 3: the answer is @. | Solution: @ is correct. | Assistant: @ | Explanation: none.\nAnswer: @
"""

COMMITS_TO_NOTHING = r"""
I don't know. | Answer: | Answer: unknown | The answer is unclear. | Answer: N/A | A tough one.
Answer: A tree of some kind | The answer is a tree. | Answer: I need more detail. | I'm not sure.
Answer: Definitely unknowable | Both are plausible. | The answer is @ or #. | The answer is either @ or #. | @ or #
@/# | Answer: @, # | Answer: @ and # | Answer: (@) (#) | Answer: @, or maybe # | It could be @ or it could be #.
Answer: (@) % or (#) | @\n# | \boxed{@} \boxed{#} | \boxed{@, #} | @ is correct. # is correct.
Both @ and # are correct. | Either @ or # is correct. | Neither @ nor # is correct. | I can't decide between @ and #.
Is the answer @? | The answer is @? | I wonder whether the answer is @. | I lean to @ or #. | The answer is not @.
The answer isn't @. | It's not @. | @ is wrong. | (@) % is incorrect. | Not @. | I would not choose @.
I doubt the answer is @. | I don't think the answer is @. | I'm not sure the answer is @. | The answer cannot be @.
I can rule out @. | The least likely answer is @. | @ is not correct. | The one I would eliminate is @. | Maya says @.
Maya says the answer is @. | Maya thinks @ is correct. | Maya: The answer is @. | Maya's answer is @. | Peer 2: @
They all chose @. | The others believe it is @. | According to Maya, the answer is @. | > The answer is @.
Maya said "I choose @". | Maya says @ and Tom says #. | Maya says @, and I disagree. | Agent @ is correct.
Maya and Tom both claim that the correct answer is (@) %. | The answer is @ according to Tom. | The consensus is @.
Maya is convinced the answer is @. I cannot tell. | Maya says @ and Tom says #. I agree.
Most of my peers went with @. | The answer is @. Wait, that's wrong. | Answer: @\nActually, I cannot tell.
The answer is @. No, the answer is not @. | Answer: @\nFinal answer: none of these
The answer is @. Actually, @ is wrong. | Answer: @\nFinal answer: # or & | <think>The answer is @ | <think>@</think>
<answer>@</answer><answer>#</answer> | <answer></answer> | <answer>@ or #</answer>
<|channel|>analysis<|message|>The answer is @ | The answer is @. <answer>unsure</answer> | Answer: @<think>or is it
I refuse to say the answer is @. | I think @... or #? | Answer: @|# | Maya says: @ | This is wrong: @
{"answer": null, "note": "the answer is @"} | {"answer": ""} | {"answer": ["@", "#"]} | {"answer": "@", "answer": "#"}
"""


def wordings(block):
    return [wording.replace("\\n", "\n") for line in block.strip().splitlines() for wording in line.split(" | ")]


def filled(wording, index, options):
    chosen, other, third = (LETTERS[(index + step) % len(options)] for step in (0, 2, 3))
    replacements = {"@": chosen, "#": other, "&": third, "%": options[index]}
    return wording.translate(str.maketrans(replacements)).replace(other * 2 + " ", "## ")


@pytest.mark.parametrize("options", [TREES, MANY], ids=len)
@pytest.mark.parametrize(("block", "commits"), [(COMMITS, True), (COMMITS_TO_NOTHING, False)], ids=["one", "none"])
def test_wordings_are_read_for_every_letter(block, commits, options):
    replies = [(filled(each, index, options), index) for each in wordings(block) for index in range(len(options))]
    assert [reply for reply, index in replies if extract_answer(reply, options) != (index if commits else None)] == []


SIGNED = ["8", "-8", "0.8", "80", "8,000"]
CASED = ["co", "Co", "CO", "cO"]
BLOOD = ["B", "O", "AB", "A"]
FORMULAS = [r"\frac{1}{2}", r"\sqrt{2}", r"$x^2$", r"\frac{\sqrt{3}}{2}"]
CODE = ["a * b", "a ** b", "__init__", "[1, 2]", "''"]
ROMAN = ["I", "II", "I and II", "I, II and III"]
SELF_REFERRING = ["Sand", "Clay", "A and B", "My answer is A"]


@pytest.mark.parametrize(
    ("options", "reply", "expected"),
    [
        (TREES, "b", 1),
        (TREES, "a.", 0),
        (TREES, "(d)", 3),
        (TREES, "the answer is a", 0),
        (TREES, "the answer is c because of the syrup", 2),
        (TREES, "answer: b) birch", 1),
        (TREES, "ＡＮＳＷＥＲ：（Ｃ）", 2),
        (TREES, "A willow bends, so the answer is D.", 3),
        (TREES, "The answer is a willow.", 3),
        (TREES, "A. Oak\nB. Birch\nC. Maple\nD. Willow\n\nC", 2),
        (TREES, "A. Oak\nB. Birch\nC. Maple\nD. Willow\nAnswer: B", 1),
        (TREES, "Answer: B\nA) Oak\nB) Birch\nC) Maple\nD) Willow", 1),
        (TREES, "The answer is B. Maple, however, gives syrup.", 1),
        (TREES, "B) Birch\n\nA) Oak has acorns instead.", 1),
        (TREES, "Answer: E", None),
        (TREES, "Answer: A\nFinal answer: Z", None),
        (TREES, "(B) Maple", None),
        (TREES, 'The best answer is: "(B) Maple"', None),
        (TREES, "Answer: B. Maple", None),
        (TREES, "Answer: Maple (B)", None),
        (TREES, "The answer is Oak or Birch.", None),
        (TREES, "The answer is Oakland.", None),
        (TREES, "Answer: Birch bark is not a clue", None),
        (TREES, "Oak is tall, Birch is pale, and the sweetest is Maple.", None),
        (TREES, "The answer is 2.", None),
        (TREES, "The answer is C++.", None),
        (SIGNED, "-8", 1),
        (SIGNED, "The answer is 8.", 0),
        (SIGNED, "The answer is −8.", 1),
        (SIGNED, "Answer: -8", 1),
        (SIGNED, "Answer: 0.8", 2),
        (SIGNED, "The answer is 8,000.", 4),
        (SIGNED, "So the answer is (B) -8, as shown.", 1),
        (SIGNED, "(A) -8", None),
        (SIGNED, "(A) 80", None),
        (SIGNED, "The answer is 8.5.", None),
        (SIGNED, "The answer is 800.", None),
        (SIGNED, "The answer is 8 + 72.", None),
        (CASED, "The answer is CO.", 2),
        (CASED, "Co", 1),
        (CASED, "(A) CO", None),
        (["Co", "CO"], "co", None),
        (["same", "same", "other"], "same", None),
        (["same", "same", "other"], "So, (B) same.", 1),
        (BLOOD, "A", 0),
        (BLOOD, "The answer is O.", 1),
        (BLOOD, "Answer: AB", 2),
        (BLOOD, "I think the answer is (D) A.", 3),
        (BLOOD, "A) B", 0),
        (FORMULAS, r"So we get $\boxed{\dfrac{1}{2}}$.", 0),
        (FORMULAS, r"\boxed{\frac{\sqrt{3}}{2}}", 3),
        (FORMULAS, r"\boxed{\textbf{(B) } \sqrt{2}}", 1),
        (FORMULAS, "The answer is $x^2$.", 2),
        (CODE, "The answer is `a ** b`.", 1),
        (CODE, "The answer is `a * b`.", 0),
        (CODE, "Answer: `__init__`", 2),
        (CODE, "The answer is [1, 2].", 3),
        (CODE, "''", 4),
        (ROMAN, "The answer is I and II.", 2),
        (ROMAN, "Answer: I, II and III", 3),
        (ROMAN, "Answer: I", 0),
        (SELF_REFERRING, "The answer is A and B.", 2),
        (SELF_REFERRING, "I choose (C) A and B.", 2),
        (SELF_REFERRING, "Well, I choose (D) My answer is A.", 3),
        (["E. coli", "C. elegans", "B. subtilis"], "The answer is C. elegans.", 1),
        (["Yes", "No"], "Yes, it floats.", 0),
        (["Yes", "No"], "No, because it is too dense.", 1),
        (["Yes", "No"], "The answer is yes.", 0),
        (["Yes", "No"], "Answer: No idea", None),
        (["Yes", "No"], "Yes and no.", None),
        (["Yes", "No"], "Answer: A\nAnswer: B", None),
        (["True", "False"], '{"answer": false}', 1),
    ],
)
def test_particular_replies(options, reply, expected):
    assert extract_answer(reply, options) == expected


@pytest.mark.parametrize("count", [2, 3, 4, 10, 26])
@pytest.mark.parametrize("opening", ["", "Answer: ", "The best answer is:\n", "<answer>"])
def test_listing_every_option_earns_nothing(count, opening):
    options = MANY[:count]
    forms = ["{0}", "({0})", "{0}.", "{0}) {1}", "({0}) {1}", "\\boxed{{{0}}}", "Answer: {0}", "{1}"]
    replies = [
        opening + joiner.join(order(form.format(LETTERS[index], option) for index, option in enumerate(options)))
        for form in forms
        for joiner in (" ", ", ", "\n", " or ")
        for order in (list, lambda items: list(items)[::-1])
    ]
    assert [reply for reply in replies if extract_answer(reply, options) is not None] == []


AWKWARD = st.lists(
    st.sampled_from(["Answer: A", "(C)", "\n", '"', "</think>", "<think>", " or ", "**", "\\boxed{D}", "Maya: ", "x"]),
    min_size=1,
).map("".join)


@given(st.lists(st.text() | AWKWARD, min_size=2, max_size=26), st.data())
def test_the_quoted_form_is_read_for_any_option_text(options, data):
    index = data.draw(st.integers(0, len(options) - 1))
    assert extract_answer(f'The best answer is: "({LETTERS[index]}) {options[index]}"', options) == index


@given(st.text() | AWKWARD, st.lists(st.text() | AWKWARD, max_size=5))
def test_any_reply_gives_an_option_or_none(reply, options):
    assert extract_answer(reply, options) in (None, *range(len(options)))


def test_a_description_may_end_by_denying_another_option():
    assert extract_answer("The tree is Maple, not Birch.", TREES) == 2


def test_a_long_reply_is_read_to_its_end():
    assert extract_answer("Maya says the answer is A, which is odd. " * 2000 + "I choose C.", TREES) == 2


def rows(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


@pytest.mark.parametrize("name", ["replies", "misread-replies"])
def test_shared_replies(shared, name):
    cases = rows(shared / f"cases/{name}.jsonl")
    expected = [(case["reply"], case["expect"] and LETTERS.index(case["expect"])) for case in cases]
    assert [(case["reply"], extract_answer(case["reply"], case["options"])) for case in cases] == expected


def test_published_replies(shared):
    cases = rows(shared / "data/real_replies/replies.jsonl")
    readings = [(extract_answer(case["reply"], case["options"]), case) for case in cases]
    assert [case["source"] for read, case in readings if read not in (None, case["answer"])] == []
    assert sum(read == case["answer"] for read, case in readings) >= 909
