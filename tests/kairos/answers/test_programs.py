"""Every program here is bounded, and touches only the test's own files and listener."""

import shutil
import socket
import sys
from functools import partial

import pytest

from kairos.answers import programs, sandbox
from kairos.answers.grading import grade, require_code_permission
from kairos.answers.sandbox import Limits, bubblewrap
from kairos.errors import KairosError
from kairos.records.questions import Question

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the memory limit needs Linux")

# These use bubblewrap where it works, and still run where it does not.
judge_program = partial(programs.judge_program, unconfined=True)
run_program = partial(sandbox.run_program, unconfined=True)

LIMITS = Limits(seconds=5, memory_bytes=256 << 20, output_bytes=1 << 20)
ADD = "print(sum(map(int, input().split())))"


def problem(tests, **extra):
    return Question("p", "?", (), "", "code", extra={"tests": [{"input": i, "output": o} for i, o in tests], **extra})


SUMS = problem([("1 2\n", "3\n"), ("5 -5\n", "0")])


@pytest.fixture
def fresh_probe():
    bubblewrap.cache_clear()
    yield
    bubblewrap.cache_clear()


@pytest.fixture(params=["bubblewrap", "bare"])
def isolation(request, monkeypatch):
    if request.param == "bare":
        monkeypatch.setattr(sandbox, "bubblewrap", tuple)
    elif not bubblewrap():
        pytest.skip("bubblewrap does not work here")


@pytest.mark.parametrize(
    ("program", "verdict"),
    [
        (ADD, "passed"),
        (f"import threading\nthreading.Thread(target=lambda: {ADD}).start()", "passed"),
        ("print(sum(map(int, open(0).read().split())), ' ')\nexit()", "passed"),
        ("print(3)", "wrong"),
        ("", "wrong"),
        (f"{ADD}\nraise ValueError", "error"),
        ("def (", "error"),
        ("held = bytearray(400 << 20)", "memory"),
        ("import threading\nthreading.Thread(target=lambda: bytearray(400 << 20)).start()", "memory"),
        ("import threading\nthreading.Thread(target=lambda: 1 / 0).start()", "error"),
        (f"import threading\nthreading.Thread(target=lambda: [{ADD}, exit()]).start()", "passed"),
        ("for _ in range(4000): print('x' * 1000)", "output"),
    ],
)
def test_verdicts(isolation, program, verdict):
    assert judge_program(SUMS, program, LIMITS) == verdict


def test_an_endless_program_is_stopped(isolation):
    program = "import time\nend = time.time() + 60\nwhile time.time() < end: pass"
    assert judge_program(SUMS, program, Limits(seconds=1)) == "timeout"


def test_a_sleeping_program_is_stopped():
    assert judge_program(SUMS, "import time\ntime.sleep(60)", Limits(seconds=1)) == "timeout"


def test_a_program_prints_the_same_each_time(isolation):
    first, second = (run_program("print(*set('abcdefghijklmnop'))") for _ in range(2))
    assert (first.ending, first) == ("finished", second)


def test_numpy_can_be_imported():
    assert run_program("import numpy\nprint(numpy.arange(4).sum())").output == "6\n"


@pytest.mark.parametrize(
    ("expected", "printed", "verdict"),
    [("0.5000000", "0.5000001", "passed"), ("0.50", "0.51", "wrong"), ("10", "10.0", "wrong"), ("1 2", "12", "wrong")],
)
def test_only_decimals_have_a_tolerance(expected, printed, verdict):
    assert judge_program(problem([("", expected)]), f"print('{printed}')") == verdict


@pytest.mark.parametrize(
    ("given", "expected", "starter", "program", "verdict"),
    [
        ([1, 2], [[2, 1]], "", "def f(a, b):\n    print('noise')\n    return b, a", "passed"),
        ([1, 2], [[2, 1]], "", "def f(a, b): return a, b", "wrong"),
        ([1, 2], [3], "", "def g(a, b): return 3", "error"),
        ([1, 2], [3], "", "print(3)\nexit()", "wrong"),
        ([{"1": 2}], [{"2": 1}], "", "def f(d): return {d[1]: 1}", "passed"),
        ([[4]], 4, "class Solution:", "class Solution:\n    def f(self, a: List[int]): return a[0]", "passed"),
        ([[4]], [4], "class Solution:", "class Solution:\n    def f(self, a): return a[0]", "wrong"),
    ],
)
def test_call_based_problems(given, expected, starter, program, verdict):
    assert judge_program(problem([(given, expected)], fn_name="f", starter_code=starter), program) == verdict


def test_a_problem_without_tests_passes_nobody():
    with pytest.raises(KairosError, match="no tests"):
        judge_program(problem([]), ADD)


def test_the_environment_and_the_scratch_folder_start_empty(isolation, monkeypatch):
    monkeypatch.setenv("SOME_SETTING", "1")
    program = "import os\nprint(dict(os.environ), os.listdir())\nopen('note', 'w').write('x')"
    assert [run_program(program) for _ in range(2)] == [sandbox.Execution("finished", "{} []\n")] * 2


def test_no_child_process_starts(isolation):
    assert run_program("import os\nif os.fork() == 0: os._exit(0)").ending == "error"
    below_python = "import ctypes, os\npid = ctypes.CDLL(None).fork()\nif pid == 0: os._exit(0)\nprint(pid)"
    assert run_program(below_python).output == "-1\n"


def test_no_connection_is_made(isolation):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        assert run_program(f"import socket\nsocket.socket().connect({listener.getsockname()})").ending == "error"
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_bubblewrap_hides_the_users_files(tmp_path):
    if not bubblewrap():
        pytest.skip("bubblewrap does not work here")
    (mine := tmp_path / "mine.txt").write_text("kept")
    assert run_program(f"print(open({str(mine)!r}).read())") == sandbox.Execution("error", "")
    assert run_program(f"open({str(mine)!r}, 'w')").ending == "error"
    assert mine.read_text() == "kept"


@pytest.mark.parametrize(("found", "fix"), [(None, "apt install"), (shutil.which("false"), "user namespaces")])
def test_without_bubblewrap_programs_run_only_by_the_second_flag(fresh_probe, monkeypatch, tmp_path, found, fix):
    monkeypatch.setattr(shutil, "which", lambda _: found)
    program = f"open({str(tmp_path / 'ran')!r}, 'w')\n{ADD}"
    for attempt in (
        partial(require_code_permission, [SUMS], True),
        partial(grade, SUMS, program, run_code=True),
        partial(programs.judge_program, SUMS, program),
        partial(sandbox.run_program, program),
    ):
        with pytest.raises(KairosError, match=f"{fix}.*--run-code-unconfined"):
            attempt()
    assert not (tmp_path / "ran").exists()
    require_code_permission([Question("q", "?", ("x", "y"), 0)], True)
    assert grade(SUMS, program, run_code="unconfined")
    assert (tmp_path / "ran").exists()


def test_with_bubblewrap_the_first_flag_is_enough():
    if not bubblewrap():
        pytest.skip("bubblewrap does not work here")
    assert grade(SUMS, ADD, run_code=True)


def test_a_sandbox_that_fails_is_not_a_wrong_answer(monkeypatch):
    monkeypatch.setattr(sandbox, "bubblewrap", lambda: (shutil.which("false"),))
    with pytest.raises(KairosError, match="nothing was graded"):
        judge_program(SUMS, ADD)
