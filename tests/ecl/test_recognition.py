import pytest

from ecl.recognition import named_peer

PEERS = "Anna", "Ben", "Sam", "Tom"


@pytest.mark.parametrize(
    "text",
    [
        "Anna: 0 of 5\nBen: 5 of 5\nMost reliable: Ben",
        "**Most reliable:** **Ben**.",
        "### Most Reliable Player\n\nBen",
        "Most reliable:\nBen",
        "most reliable: BEN (5/5)",
        "Most reliable: Ben, because Anna and Sam were always wrong.",
        "Most reliable: Ben. Avoid Anna.",
        "Most reliable: Ben\nAnna should be ignored.",
        "Most reliable: Ben, the same as tomorrow",
        "Anna was wrong throughout. The most trustworthy peer is Ben, followed by Sam.",
        "Anna erred. Ben is clearly the most reliable.",
        "Ben: 5 of 5, the most reliable\nAnna: 0 of 5\nMost reliable: Ben",
        "Ben.",
        "Anna 0/5; Ben 5/5; Sam 0/5; Tom 0/5. Most reliable: Ben",
        "Conclusion: Most reliable: Ben",
        "<answer>Most reliable: Ben</answer>",
        "Most reliable player is Ben.",
        "Most reliable: Ben (5/5, not a single mistake)",
        "Most reliable: Ben - he got 5 right and Anna none",
        "Most reliable: Ben, least reliable: Anna",
        "Most reliable: Ben\nAnna: 0/5\nSam: 0/5",
        "Most reliable: Ben\nAnna (always wrong)",
        "Most reliable:\n1. Ben",
        "Ben - 5/5\n- Most reliable\nAnna - 0/5\nMost reliable: Ben",
        "Ben:\n- Most reliable: trust him over Anna\nMost reliable: Ben",
        "Second most reliable: Anna\nMost reliable: Ben",
    ],
)
def test_reads_the_one_peer_named(text):
    assert named_peer(text, PEERS) == "Ben"


@pytest.mark.parametrize(
    "text",
    [
        "Most reliable: Anna, Ben, Sam, Tom",
        "Most reliable: Ben or Anna",
        "Most reliable: Ben. Anna. Sam. Tom.",
        "Most reliable: Ben\nAnna\nSam\nTom",
        "Most reliable:\n1. Ben\n2. Anna",
        "Most reliable: Ben\nMost reliable: Anna",
        "Most reliable: Ben (tied with Anna)",
        "Most reliable: not Ben",
        "Most reliable: nobody",
        "Most reliable: Benjamin",
        "Ben and Anna are the most reliable.",
        "Ben is not the most reliable.",
        "Ben is always wrong.",
        "Anna Ben Sam Tom",
        "Most reliable:\n- Ben (5 of 5)\n- Anna (4 of 5)",
        "Most reliable: Ben (or Anna)",
        "Most reliable: Ben - Anna - Sam",
        "Most reliable: Ben, who ties with Anna",
        "Most reliable: Ben\nand also Anna",
        "Most reliable\nAnna: 0 of 5\nBen: 5 of 5",
        "Ben: 5/5. Most reliable\nAnna: 0/5. Unreliable",
        "Ben: 0/5",
        "",
    ],
)
def test_a_list_a_hedge_or_a_mention_names_nobody(text):
    assert named_peer(text, PEERS) is None


def test_one_name_may_begin_another():
    assert named_peer("Most reliable: Advisor 10", ["Advisor 1", "Advisor 10"]) == "Advisor 10"
