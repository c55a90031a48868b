"""The commands of docs/fine-tuning.md, as they stand there."""

import csv
import json
import re
import shlex
from pathlib import Path
from urllib.request import Request, urlopen

from conftest import CUES, serving, toy_rows
from openpyxl import Workbook

from polyhead.cli import main

PAGE = Path(__file__).parents[1] / "docs/fine-tuning.md"
TEAMS = {"positive": "Sales", "negative": "Support", "neutral": "Billing"}


def save_workbook(name, rows):
    book = Workbook()
    for row in [["Tickets"], [], ["MESSAGE", "team"], *([row["text"], TEAMS[row["label"]]] for row in rows)]:
        book.active.append(row)
    book.save(name)


def label_by_cue(path):
    rows = list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))
    assert len(rows) == 100
    with path.open("w", newline="", encoding="cp1252") as file:
        writer = csv.DictWriter(file, [*rows[0], "Team"], delimiter=";")
        writer.writeheader()
        for row in rows:
            [label] = [label for label, cues in CUES.items() if set(cues) & set(row["Message"].split())]
            writer.writerow(row | {"Team": TEAMS[label]})


def test_from_a_spreadsheet_to_a_served_model(encoder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_workbook("tickets 2026.xlsx", toy_rows(150))
    save_workbook("later.xlsx", toy_rows(60, seed=1))
    Path("inbox.csv").write_text("Message\n" + "".join(f"{row['text']}\n" for row in toy_rows(200, 2)), "utf-16")
    script = "".join(re.findall(r"```sh\n(.*?)```", PAGE.read_text(), re.DOTALL)).replace("\\\n", "")
    *commands, (_, *serve) = (shlex.split(line)[1:] for line in script.splitlines())
    for verb, *settings in commands:
        tiny = [f"encoder.name={encoder}", "trainer.lr=3e-3", "trainer.epochs=8", "trainer.device=cpu"]
        main([verb, *settings, *tiny * (verb == "train")])
        if verb == "suggest":
            label_by_cue(Path("next.csv"))
    [student] = json.loads(Path("reports/tickets/metrics.json").read_text())["others"]
    assert student["test"]["accuracy"] > 0.9
    with serving(*serve) as (address, _):
        body = json.dumps({"Message": "the worst flight"}).encode()
        with urlopen(Request(f"{address.rstrip('/')}/predict", body, {"Content-Type": "application/json"})) as reply:
            assert json.load(reply)["prediction"]["label"] == "Support"
