"""Writes the guides' synthetic data beside this file: `python docs/guides/data/make.py`."""

import csv
from pathlib import Path

import numpy as np
from openpyxl import Workbook

HERE = Path(__file__).parent
ZONES = {
    "office": ("windows", 3),
    "build": ("linux", 8),
    "storage": ("freebsd", 14),
    "cameras": ("embedded", 2),
}
WEEKS = [
    {"office": 30, "build": 24, "storage": 18},
    {"office": 32, "build": 28, "storage": 18},
    {"office": 32, "build": 38, "storage": 18, "cameras": 20},
]
"""The hosts in each zone."""


def ties(groups, each, mixing, rng):
    """Every member picks `each` others, and with chance `mixing` not from its own group alone."""
    everyone = [member for group in groups for member in group]
    for group in groups:
        for member in group:
            for _ in range(each):
                pool = everyone if rng.random() < mixing else group
                yield member, rng.choice([other for other in pool if other != member]).item()


def write_csv(name, *rows):
    with (HERE / name).open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


def write_flows(rng):
    hosts = {zone: [f"10.0.{n}.{i}" for i in range(1, 41)] for n, zone in enumerate(ZONES, 1)}
    described = {
        host: (host, system if rng.random() < 0.85 else "linux", rng.poisson(ports))
        for zone, (system, ports) in ZONES.items()
        for host in hosts[zone]
    }
    for week, sizes in enumerate(WEEKS, 1):
        groups = [hosts[zone][:size] for zone, size in sizes.items()]
        flows = [(*pair, int(rng.lognormal(9, 1))) for pair in ties(groups, 7, 0.12, rng)]
        write_csv(f"flows-{week}.csv", ("src", "dst", "bytes"), *flows)
        rows = (described[host] for group in groups for host in group)
        write_csv(f"hosts-{week}.csv", ("host", "os", "open_ports"), *rows)


def write_survey(rng):
    people = [f"R{number:02}" for number in rng.permutation(60) + 1]
    groups = [people[:24], people[24:44], people[44:]]
    departments = ["Sales", "Engineering", "Support"]
    answers = [
        (person, department if rng.random() < 0.8 else rng.choice(departments).item(), floor)
        for floor, (department, group) in enumerate(zip(departments, groups, strict=True), 1)
        for person in group
    ]
    book = Workbook(write_only=True)
    sheet = book.create_sheet("Ties")
    sheet.append(("Respondent", "Works with", "Days a week"))
    for pair in sorted(set(ties(groups, 6, 0.15, rng))):
        sheet.append((*pair, int(rng.integers(1, 6))))
    sheet = book.create_sheet("People")
    sheet.append(("Respondent", "Department", "Floor", "Years here"))
    for row in sorted(answers):
        sheet.append((*row, int(rng.integers(0, 15))))
    book.save(HERE / "survey.xlsx")


if __name__ == "__main__":
    write_flows(np.random.default_rng(0))
    write_survey(np.random.default_rng(0))
