"""The financial advisor in zen-engine, a row at a time."""

import json

import polars as pl
import zen

from measure import Report, fastest, serve

ADVISOR = (
    "(savings >= dependents * 5000 or assets >= income * 10)"
    " and (income >= 25000 + 4000 * dependents and earnings_steady or annual_debt < income * 0.30)"
)


def decide_singly(data: str, rows: int, output: str) -> Report:
    """As a decision graph of one expression, which is how the engine is deployed, and as a bare compiled expression."""
    content = {"expressions": [{"id": "rule", "key": "answer", "value": ADVISOR}]}
    kinds = {"in": "inputNode", "rules": "expressionNode", "out": "outputNode"}
    nodes: list[Report] = [{"id": name, "name": name, "type": kind} for name, kind in kinds.items()]
    nodes[1]["content"] = content
    edges = [{"id": end, "sourceId": start, "targetId": end} for start, end in [("in", "rules"), ("rules", "out")]]
    decision = zen.ZenEngine().create_decision(json.dumps({"nodes": nodes, "edges": edges}))
    expression, clients = zen.compile_expression(ADVISOR), pl.read_parquet(data, n_rows=rows).to_dicts()
    seconds, answers = fastest(lambda: [decision.evaluate(client)["result"]["answer"] for client in clients])
    with open(output, "w") as file:
        json.dump(answers, file)
    bare, _ = fastest(lambda: [expression.evaluate(client) for client in clients])
    return {"seconds": seconds / rows, "bare_seconds": bare / rows}


if __name__ == "__main__":
    serve(decide_singly)
