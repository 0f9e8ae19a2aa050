"""Results and pages from given communities, without a fit."""

import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
from bs4 import BeautifulSoup

from sbmcd import read_graph
from sbmcd.config.fit import Settings
from sbmcd.core.assignment import Assignment
from sbmcd.core.membership import one_hot
from sbmcd.preprocess.preparation import Preparation
from sbmcd.report.page import render_page
from sbmcd.search.partition import verdict_on
from sbmcd.stages.model import Model, Result
from sbmcd.workflows.summary import summarize

HOSTILE = [
    "</script><script>window.hit=1</script>",
    "<img src=x onerror=window.hit=1>",
    "\"'><svg onload=window.hit=1>",
    "{{ 7*7 }} $\\frac$ <!--",
    "__proto__",
    "Zoë 東京 🙂",
]


def parse(html):
    return BeautifulSoup(html, "html.parser")


def rows(section):
    return [[cell.text.strip() for cell in row("td")] for row in section.select("tbody tr")]


def result_of(graph, labels, **changes):
    preparation = Preparation.fit(graph, Settings(), np.random.default_rng(0))
    verdict = verdict_on(preparation.apply(graph, np.arange(graph.nodes)), labels)
    model = Model(Settings(), graph.directed, None, graph.ids, preparation, None)
    matrix = one_hot(labels, values=np.full(len(labels), 0.9))
    found = Assignment(graph.ids, matrix, np.empty((len(labels), 0)), np.empty(0))
    return Result(replace(found, **changes), model, verdict, "cpu", [], {})


def facts_of(graph, result):
    """Without what only a search can tell."""
    facts = summarize(graph, result)
    return facts | dict.fromkeys(["stability", "stable", "levels", "known", "changes"])


def page_of(graph, labels):
    result = result_of(graph, labels)
    return render_page(graph, result, facts_of(graph, result), "edges", "sbmcd fit", [])


def ring_of_cliques():
    """32 cliques of 10 named nodes, with levels of 2, 8 and 32. The middle one is the answer."""
    edges = [p for c in range(0, 320, 10) for p in itertools.combinations(range(c, c + 10), 2)]
    edges += [(c, (c + 10) % 320) for c in range(0, 320, 10)]
    names = [*HOSTILE, *(f"Person {node}" for node in range(len(HOSTILE), 320))]
    graph = read_graph(edges, pd.DataFrame({"id": range(320), "name": names}))
    levels = np.arange(320)[:, None] // [160, 40, 10]
    return graph, result_of(graph, levels[:, 1], levels=levels)
