"""Time `kairos --help` in fresh processes.

python eval/speed/startup.py
"""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path
from statistics import median


def seconds_for_help() -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "kairos", "--help"], check=True, capture_output=True)
    return round(time.perf_counter() - start, 3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=9)
    parser.add_argument("--out", type=Path, help="Write the summary to this JSON file.")
    args = parser.parse_args()
    seconds = [seconds_for_help() for _ in range(args.repeats)]
    text = json.dumps({"format": 1, "median_seconds": median(seconds), "seconds": seconds})
    print(text)
    if args.out:
        args.out.parent.mkdir(parents=True, exist_ok=True)
        args.out.write_text(text + "\n")


if __name__ == "__main__":
    main()
