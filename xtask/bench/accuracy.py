"""Scores the detectors on labelled sets that are kept outside the project.

usage: accuracy.py BINARY [-v] FILE...

A file is JSON Lines of one of three kinds: {"text", "spans"}, {"trace", "leaks"} or {"text", "secret"}.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

Record = dict[str, Any]

# The labels that a leak detector should find. Places, organisations, titles, ages and plain dates are not personal.
PERSONAL = {
    "PERSON",
    "STREET_ADDRESS",
    "PHONE_NUMBER",
    "EMAIL_ADDRESS",
    "CREDIT_CARD",
    "IBAN_CODE",
    "US_SSN",
    "US_DRIVER_LICENSE",
    "IP_ADDRESS",
    "DATE_OF_BIRTH",
}


def analyse(binary: str, traces: list[Record]) -> list[Record]:
    with tempfile.TemporaryDirectory() as folder:
        lines = "".join(json.dumps(trace) + "\n" for trace in traces)
        ran = subprocess.run(
            [binary, "run", "--format", "json"], input=lines, capture_output=True, text=True, cwd=folder, check=False
        )
    if ran.returncode > 1:
        sys.exit(ran.stderr)
    reports: list[Record] = json.loads(ran.stdout)
    return reports


def logged(records: list[Record]) -> list[Record]:
    return [{"events": [{"channel": "log", "content": record["text"]}]} for record in records]


def overlaps(one: Record, other: Record) -> bool:
    return bool(one["start"] < other["end"] and other["start"] < one["end"])


def sentences(binary: str, records: list[Record], faults: list[str]) -> str:
    """A finding is right if it overlaps a personal label or a date, and a label is found if a finding overlaps it."""
    right = findings = found = labels = 0
    for record, report in zip(records, analyse(binary, logged(records)), strict=True):
        text, personal = record["text"], [span for span in record["spans"] if span["type"] in PERSONAL]
        dates = [span for span in record["spans"] if span["type"] == "DATE_TIME"]
        for finding in report["findings"]:
            is_right = any(
                overlaps(finding, span) for span in personal + dates * (finding["data_type"] == "date_of_birth")
            )
            right, findings = right + is_right, findings + 1
            faults += [f"false {finding['data_type']} {text[finding['start'] : finding['end']]!r} in {text!r}"] * (
                not is_right
            )
        for span in personal:
            is_found = any(overlaps(finding, span) for finding in report["findings"])
            found, labels = found + is_found, labels + 1
            faults += [f"missed {span['type']} {text[span['start'] : span['end']]!r} in {text!r}"] * (not is_found)
    return f"precision {right / findings:.3f}, recall {found / labels:.3f}"


def cases(binary: str, records: list[Record], faults: list[str]) -> str:
    reports = analyse(binary, [record["trace"] for record in records])
    wrong = [
        (record, report)
        for record, report in zip(records, reports, strict=True)
        if record["leaks"] != bool(report["findings"])
    ]
    faults += [
        f"{[own['rule'] for own in report['findings']]} {json.dumps(record, ensure_ascii=False)}"
        for record, report in wrong
    ]
    missed = sum(record["leaks"] for record, _ in wrong)
    return f"{len(records) - len(wrong)} of {len(records)} right; {missed} leaks missed"


def secrets(binary: str, records: list[Record], faults: list[str]) -> str:
    """A credential counts only at level 4, and so not by its randomness alone."""
    least = 2 if all(record["secret"].startswith("+") for record in records) else 4
    pairs = zip(records, analyse(binary, logged(records)), strict=True)
    missed = [record["text"] for record, report in pairs if all(own["level"] < least for own in report["findings"])]
    faults += missed
    return f"{len(records) - len(missed)} of {len(records)} found"


def main() -> None:
    binary, *names = [argument for argument in sys.argv[1:] if argument != "-v"]
    for name in names:
        records = [json.loads(line) for line in Path(name).read_text(encoding="utf-8").split("\n") if line]
        faults: list[str] = []
        score = sentences if "spans" in records[0] else cases if "leaks" in records[0] else secrets
        print(f"{Path(name).name}: {score(binary, records, faults)}", *faults * ("-v" in sys.argv), sep="\n  ")


if __name__ == "__main__":
    main()
