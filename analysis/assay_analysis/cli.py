"""The Python side of `assay report`, which has checked the flags."""

import argparse
import os
import signal
import sys

from .export import AssayError
from .report import write_report
from .results import Results


def main() -> int:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    parser = argparse.ArgumentParser(prog="assay report")
    parser.add_argument("paths", nargs="+")
    parser.add_argument("--output", required=True)
    parser.add_argument("--ignore", action="append", default=[])
    parser.add_argument("--assay")
    options = parser.parse_args()
    try:
        results = Results(*options.paths, ignore=options.ignore, assay=options.assay)
        # A few, as a login node has many users.
        index = write_report(results, options.output, min(4, len(os.sched_getaffinity(0))))
    except (AssayError, OSError) as error:
        print(f"assay: error: {error}", file=sys.stderr)
        return error.status if isinstance(error, AssayError) else 3
    for message in results.damage:
        print(f"assay: warning: {message}", file=sys.stderr)
    sys.stdout.buffer.write(b"Report: " + bytes(index) + b"\n")
    return 1 if results.damage else 0
