"""Small finished runs of scripted models, for tests of what reads them."""

import kairos
from tests.support.scripted import Scripted, write_questions


def named(name, policy, **options):
    model = Scripted(policy, **options)
    model.name = name
    return model


def make_run(out, name, policy, *, questions=None, **settings):
    if questions is None:
        out.parent.mkdir(parents=True, exist_ok=True)
        questions = write_questions(out.parent / "questions.jsonl", 100)
    settings = {"limit": 60, "samples": 1, "history_pool": 8, "block_size": 2, "report": False} | settings
    kairos.run(out, model=named(name, policy), data=questions, **settings)
    return out


def knowing(seen, rng):
    return min(seen.options)
