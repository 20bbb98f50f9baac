"""Tasks in MuSiQue's layout, and a model with known behaviour that can lead a team or work in one."""

import re

import numpy as np

from kairos import Model, Reply
from kairos.models.base import ignore
from kairos.records.requests import Embedding
from kairos.seeding import seed_for
from tests.support.question_files import write_jsonl


def write_tasks(path, count):
    """Founders are named in the paragraphs. Birthplaces are not, but a closed-book worker knows them."""
    rows = [
        {
            "id": f"t{number}",
            "question": f"Where was the founder of firm{number} born?",
            "answer": f"town{number}",
            "paragraphs": [
                {"idx": place, "title": title, "paragraph_text": text}
                for place, (title, text) in enumerate(
                    [("Rain", "It falls."), ("Snow", "It melts."), (f"firm{number}", f"Begun by person{number}.")]
                )
            ],
            "question_decomposition": [
                {"question": f"firm{number} >> founder", "answer": f"person{number}", "paragraph_support_idx": 2},
                {"question": "Where was #1 born?", "answer": f"town{number}", "paragraph_support_idx": 0},
            ],
        }
        for number in range(count)
    ]
    return str(write_jsonl(path, rows))


def work(text):
    """Answer the last turn of a worker's prompt, a check or a request to split."""
    if report := re.search(r"^Report: (.*)", text, re.MULTILINE):
        return "Answer: (B)" if report[1] == "nobody" else "Answer: (A)"
    if text.startswith("Split"):
        firm = re.findall(r"firm\d+", text)[-1]
        return "I would rather not." if firm == "firm0" else f"1. Name the {firm} founder\n2. Where was #1 born?"
    if "born" not in text and (founder := re.search(r"Begun by (\w+)", text)):
        return f"Answer: {founder[1]}"
    born = re.search(r"Where was person(\d+) born", text)
    return f"Answer: town{born[1]}" if born and "Passage" not in text else "Answer: nobody"


class Teammate(Model):
    name = "teammate"
    capabilities = frozenset({"embed"})

    def __init__(self, reply=work):
        self.reply, self.asked = reply, []

    def identity(self):
        return {"name": self.name}

    def generate(self, requests, done=ignore):
        texts = [request.prompt.messages[-1].content for request in requests]
        self.asked += texts
        return [reply if isinstance(reply, Reply) else Reply(reply) for reply in map(self.reply, texts)]

    def embed(self, requests, done=ignore):
        texts = [request.prompt.messages[-1].content for request in requests]
        return [Embedding((_vector("born" in text) + 0.1 * _vector(text)).tobytes()) for text in texts]


def _vector(name):
    return np.random.default_rng(seed_for(name)).standard_normal(24).astype(np.float16)
