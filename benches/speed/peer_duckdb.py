"""The rules as DuckDB queries."""

import re

import duckdb
import numpy as np

from measure import Report, fastest, serve
from theories import thousand_rules

FINANCIAL = """
    SELECT (savings >= dependents * 5000 OR assets >= income * 10)
        AND (income >= 25000 + 4000 * dependents AND earnings_steady OR annual_debt < income * 0.30::DOUBLE)
        AS invest_stocks
    FROM data
"""

# CASE tries each branch only on the rows that are left, so the cheap tests come first.
SPLICE = """
    SELECT CASE
        WHEN substr(sequence, 28, 9) IN ('AAGGTAAGT', 'AAGGTGAGT', 'CAGGTAAGT', 'CAGGTGAGT')
            AND NOT regexp_matches(substr(sequence, 26, 5), 'TAA|TAG|TGA') THEN 'EI'
        WHEN substr(sequence, 28, 4) IN ('CAGG', 'TAGG')
            AND NOT regexp_matches(substr(sequence, 31, 5), 'TAA|TAG|TGA')
            AND regexp_matches(substr(sequence, 16, 10), '^(?:[AG]*[CT]){6}') THEN 'IE'
        ELSE 'N' END AS class
    FROM data
"""

CLAIMS = """
    SELECT opened >= DATE '2022-02-01' AND closed - opened > 90
        OR born > opened - INTERVAL 18 YEAR
        OR starts_with(lower(diagnosis), 'i21')
        OR contains(lower(note), 'chargeback')
        AS review
    FROM data
"""


def many_rules(columns: int) -> str:
    """The thresholds are written as doubles, which the columns are: SQL would read them as decimals."""

    def any_of(rules: list[str]) -> str:
        return re.sub(r"(\d\.\d+)", r"\1e0", " OR ".join(rules))

    theory = thousand_rules(columns)
    predicates = ", ".join(f"{any_of(rules)} AS {name}" for name, rules in theory.predicates.items())
    return f"SELECT {any_of(theory.output)} AS y FROM (SELECT {predicates} FROM data)"


def csv_to_csv(query: str, data: str, output: str) -> Report:
    """The file's dialect and types are found beforehand, and given to the timed query."""
    connection = duckdb.connect()
    [(reader,)] = connection.execute("SELECT Prompt FROM sniff_csv(?)", [data]).fetchall()
    connection.execute(f"CREATE VIEW data AS {reader}")
    select = {"financial": FINANCIAL, "splice": SPLICE, "claims": CLAIMS}[query]
    return {"seconds": fastest(lambda: connection.execute(f"COPY ({select}) TO '{output}'"))[0]}


def in_memory(query: str, data: str, output: str) -> Report:
    connection = duckdb.connect()
    connection.execute("CREATE TABLE data AS FROM read_csv(?)", [data])
    select = FINANCIAL if query == "financial" else many_rules(len(connection.table("data").columns) - 1)
    seconds, answers = fastest(lambda: connection.execute(select).fetchnumpy())
    np.concatenate([*answers.values()]).tofile(output)
    return {"seconds": seconds}


if __name__ == "__main__":
    serve(csv_to_csv, in_memory)
