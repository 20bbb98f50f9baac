"""Questions about code: predicting what it returns, and writing it."""

import json
import re
from typing import Any, TypedDict

from kairos.questions.files.tables import Row
from kairos.questions.files.values import BadRowError, as_text, literal, structured
from kairos.questions.sources.base import Hub, Source, free, wording
from kairos.records.questions import Question


class _Test(TypedDict):
    input: object
    output: object


def _cruxeval(row: Row) -> Question:
    text = wording("execution", code=row.text("code"), call=f"f({row.optional('input')})")
    return free(text, row.text("output"), "short", row.optional("id"), answer_type="literal")


def _livecodebench(row: Row) -> Question:
    problem = row.text("question_id")
    if row.has("code"):
        topic, number, answer = "execution", row.optional("id"), row.text("output")
        text = wording("execution", code=row.text("code"), call=row.text("input"))
    else:
        test = row.nested("test")[0]
        # This scenario writes values as JSON, and every other as Python.
        topic, number, answer = "output", row.optional("test_id"), repr(json.loads(test["output"]))
        text = wording(
            "output_prediction",
            problem=row.text("question_content"),
            function=row.text("function_name"),
            arguments=as_text(test["input"]),
        )
    name = f"{topic}-{problem}-{number}"
    return free(text, answer, "short", name, answer_type="literal", topic=topic, variant_of=f"livecodebench/{problem}")


def _apps(row: Row) -> Question:
    starter, problem = row.optional("starter_code"), row.optional("question") or row.text("description")
    if row.has("test_list"):
        function, tests = _mirrored_tests(row.nested("test_list"), starter, problem)
    else:
        function, tests = _original_tests(row.nested("input_output") if row.has("input_output") else {})
    if not tests:
        raise BadRowError("it has no tests")
    metadata = structured(row.value("metadata")) or {}
    return free(
        wording("program", problem=problem, starter_code=starter, function=function or ""),
        "",
        "code",
        row.optional("problem_id") or row.optional("id"),
        tests=json.loads(json.dumps(tests)),
        fn_name=function,
        starter_code=starter,
        topic=row.optional("difficulty") or metadata.get("difficulty", ""),
    )


def _original_tests(cases: dict[str, Any]) -> tuple[str | None, list[_Test]]:
    function = cases.get("fn_name") or None
    pairs = zip(cases.get("inputs", ()), cases.get("outputs", ()), strict=True)
    if function:
        return function, [{"input": given, "output": wanted} for given, wanted in pairs]
    return None, [{"input": _stream(given), "output": _stream(wanted)} for given, wanted in pairs]


def _mirrored_tests(cases: list[dict[str, str]], starter: str, problem: str) -> tuple[str | None, list[_Test]]:
    """Undo a mirror that dropped `fn_name` and printed each argument on a line, without quotes."""
    signature = re.search(r"^\s*def (\w+)\((?:self,?)?(.*)\)", starter, re.MULTILINE)
    if not signature:
        return None, [{"input": _stream(case["input"]), "output": _stream(case["output"])} for case in cases]
    # Lines beyond the number of parameters are taken to belong to the first.
    calls = [case["input"].rsplit("\n", -1 if "*" in signature[2] else signature[2].count(",")) for case in cases]
    # Only the problem's own example tells the PIN "1234" from the number 1234. Failing that, "12a4" beside it does.
    textual = {position for call in calls for position, text in enumerate(call) if not _is_json_literal(text)}
    for position, argument in enumerate(_example_arguments(problem, signature[1])):
        textual = textual | {position} if isinstance(argument, str) else textual - {position}
    return signature[1], [
        {
            "input": [text if position in textual else literal(text, text) for position, text in enumerate(call)],
            "output": case["output"],
        }
        for call, case in zip(calls, cases, strict=True)
    ]


def _example_arguments(problem: str, function: str) -> list[object]:
    calls = (literal(f"[{arguments}]", []) for arguments in re.findall(rf"\b{function}\(([^()]+)\)", problem))
    return next(filter(None, calls), [])


def _is_json_literal(text: str) -> bool:
    return isinstance(literal(text, text), int | float | list | dict | None)


def _stream(value: object) -> str:
    return "\n".join(map(str, value)) if isinstance(value, list) else str(value)


SOURCES = (
    Source(
        "livecodebench",
        "reasoning",
        "Jain et al. 2024",
        "unknown (its code is MIT)",
        ("question_id function_name code input output", "question_id question_content function_name test"),
        _livecodebench,
        (Hub("livecodebench/execution-v2", subset="execution"), Hub("livecodebench/test_generation", subset="output")),
    ),
    Source(
        "cruxeval",
        "reasoning",
        "Gu et al. 2024",
        "MIT",
        ("code input output",),
        _cruxeval,
        (Hub("cruxeval-org/cruxeval"),),
        confirm=lambda table: any("def f(" in code for code in table.sample("code")),
    ),
    Source(
        "apps",
        "reasoning",
        "Hendrycks et al. 2021",
        "MIT",
        ("question input_output", "description test_list starter_code"),
        _apps,
        (Hub("codeparrot/apps", revision="refs/convert/parquet", files="all/*{split}/*.parquet"),),
    ),
)
