"""Measure a report at scale: a simulated run's time, the report's time, memory and size, and the page's speed.

python eval/reports/scale.py --questions 3000 --design full
"""

import argparse
import multiprocessing
import resource
import shutil
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import kairos
from kairos.models.base import Model, OnDone, ignore
from kairos.records.requests import GenerateRequest, Reply
from kairos.reports.run import write_report
from kairos.seeding import seed_for
from kairos.storage.folder import RunFolder

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


class Guesser(Model):
    """Answers at once, so that the run's time is the suite's own, and the report's share of it is at its largest."""

    name = "guesser"

    def identity(self) -> dict[str, Any]:
        return {"name": self.name}

    def generate(self, requests: Sequence[GenerateRequest], done: OnDone[Reply] = ignore) -> list[Reply]:
        return [Reply(f"Answer: ({'AB'[seed_for(request.seed, request.sample) % 2]})") for request in requests]


def _peak() -> str:
    return f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB at the peak"


def measure_report(out: Path) -> None:
    folder, start = RunFolder(out), time.process_time()
    write_report(folder)
    size = folder.report_path.stat().st_size / 1e6
    print(f"report: {time.process_time() - start:.1f} s of CPU, {_peak()}, {size:.1f} MB on disk")


def measure_page(path: Path, program: str) -> None:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program, args=_QUIET).new_page()
        tools = page.context.new_cdp_session(page)
        tools.send("Performance.enable", {"timeDomain": "threadTicks"})
        start = time.perf_counter()
        page.goto(path.as_uri())
        page.locator("#trials details").first.wait_for()
        opened = time.perf_counter() - start
        metrics = {each["name"]: each["value"] for each in tools.send("Performance.getMetrics")["metrics"]}
        print(f"page: open in {opened:.2f} s, {metrics['TaskDuration']:.2f} s of CPU on its main thread")
        redraw = """(select) => new Promise((resolve) => {
            const start = performance.now();
            new MutationObserver(() => resolve(performance.now() - start))
                .observe(document.getElementById("trials"), { childList: true });
            select.selectedIndex = select.length - 1;
            select.dispatchEvent(new Event("change"));
        })"""
        for name in "behaviour", "rapport", "transition":
            taken = page.locator(f"select[name={name}]").evaluate(redraw)
            print(f"filter by {name}: {taken / 1000:.2f} s, {page.inner_text('#count')}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=int, default=3000)
    parser.add_argument("--design", default="full")
    parser.add_argument("--samples", type=int, default=5)
    given = parser.parse_args()
    with TemporaryDirectory() as scratch:
        out, start = Path(scratch) / "run", time.process_time()
        settings = {"limit": given.questions, "design": given.design, "samples": given.samples}
        kairos.run(out, model=Guesser(), data="generated", report=False, mention_control=False, **settings)
        size = sum(path.stat().st_size for path in out.glob("results/*/*.jsonl")) / 1e6
        print(f"run: {time.process_time() - start:.1f} s of CPU, {_peak()}, {size:.0f} MB of trials", flush=True)
        fresh = multiprocessing.get_context("spawn").Process(target=measure_report, args=(out,))
        fresh.start()
        fresh.join()
        if program := shutil.which("chromium"):
            measure_page(out / "report.html", program)


if __name__ == "__main__":
    main()
