"""Rebuild the tables and figures of Arliss and Mueller's paper on SBM losses.

    python -m benchmarks.paper OUT table1 table3 --data DATA --trials 3

Each trial adds a line to OUT/runs.jsonl, and trials that it already has are skipped. The tables
(OUT/tables.md) and the figures (OUT/*.png) show every trial in that file that was run with the
same --set. After a change to the code or the data, use a new OUT.
"""
