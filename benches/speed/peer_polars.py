"""The rules as lazy Polars queries."""

from collections.abc import Callable
from datetime import date

import polars as pl

from measure import Report, fastest, serve
from theories import thousand_rules

AMOUNTS = ["savings", "dependents", "income", "assets", "annual_debt"]
DATES = ["born", "opened", "closed"]


def financial(table: pl.LazyFrame) -> pl.LazyFrame:
    savings, dependents, income, assets, debt = map(pl.col, AMOUNTS)
    saves = (savings >= dependents * 5000) | (assets >= income * 10)
    earns = (income >= 25000 + 4000 * dependents) & pl.col("earnings_steady") | (debt < income * 0.30)
    return table.select(invest_stocks=saves & earns)


def splice(table: pl.LazyFrame) -> pl.LazyFrame:
    part, stop = pl.col("sequence").str.slice, ["TAA", "TAG", "TGA"]
    ei = part(27, 9).is_in(["AAGGTAAGT", "AAGGTGAGT", "CAGGTAAGT", "CAGGTGAGT"]) & ~part(25, 5).str.contains_any(stop)
    rich = part(15, 10).str.contains("^(?:[AG]*[CT]){6}")
    ie = part(27, 4).is_in(["CAGG", "TAGG"]) & rich & ~part(30, 5).str.contains_any(stop)
    return table.select(
        pl.when(ei).then(pl.lit("EI")).when(ie).then(pl.lit("IE")).otherwise(pl.lit("N")).alias("class")
    )


def claims(table: pl.LazyFrame) -> pl.LazyFrame:
    born, opened, closed, diagnosis, note = map(pl.col, [*DATES, "diagnosis", "note"])
    is_minor = born > opened.dt.offset_by("-18y")
    is_slow = (opened >= date(2022, 2, 1)) & (closed.to_physical() - opened.to_physical() > 90)
    return table.select(
        review=is_minor | is_slow | note.str.contains("(?i)chargeback") | diagnosis.str.contains("^(?i)i21")
    )


def many_rules(table: pl.LazyFrame) -> pl.LazyFrame:
    theory = thousand_rules(len(table.collect_schema()) - 1)
    predicates = {name: pl.any_horizontal(map(pl.sql_expr, rules)) for name, rules in theory.predicates.items()}
    return table.select(**predicates).select(y=pl.any_horizontal(map(pl.sql_expr, theory.output)))


QUERIES: dict[str, Callable[[pl.LazyFrame], pl.LazyFrame]] = {
    query.__name__: query for query in (financial, splice, claims, many_rules)
}


def csv_to_csv(query: str, data: str, output: str) -> Report:
    def work() -> None:
        table = pl.scan_csv(data, schema_overrides=dict.fromkeys(DATES, pl.Date) if query == "claims" else None)
        QUERIES[query](table).sink_csv(output, engine="streaming")

    return {"seconds": fastest(work)[0]}


def from_parquet(query: str, data: str, output: str) -> Report:
    def work() -> None:
        plan = QUERIES[query](pl.scan_parquet(data))
        (plan.sink_parquet if output.endswith(".parquet") else plan.sink_csv)(output, engine="streaming")

    return {"seconds": fastest(work)[0]}


def in_memory(query: str, data: str, output: str) -> Report:
    """Takes the faster of the two engines, on columns of 64-bit floats such as kbann has."""
    plan = QUERIES[query](pl.read_csv(data).cast({pl.Int64: pl.Float64}).rechunk().lazy())
    runs = [fastest(lambda: plan.collect(engine="in-memory")), fastest(lambda: plan.collect(engine="streaming"))]
    seconds, answers = min(runs, key=lambda run: run[0])
    answers.to_series().to_numpy().tofile(output)
    return {"seconds": seconds}


if __name__ == "__main__":
    serve(csv_to_csv, from_parquet, in_memory)
