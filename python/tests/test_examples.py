"""The manual's Python, and the examples: joblib, and Spark in local mode."""

import os
import runpy
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pyspark.sql import SparkSession

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"


def test_the_manual(run_page):
    names = run_page("docs/python.md")
    assert names["search"].best_score_ > 0.9 and Path("report.html").exists()


def test_cross_validation_over_joblib(scratch, capsys):
    main = runpy.run_path(EXAMPLES / "parallel_cross_validation.py")["main"]
    files = ["theories/financial-wrong-constants.rules", "examples/data/financial-train.csv"]
    printed = []
    for jobs in ["1", "2"]:
        main([*files, "--folds", "3", "--jobs", jobs])
        printed.append(capsys.readouterr().out)
    assert printed[0] == printed[1]
    written, *trained = (float(line.split()[-1].rstrip("%")) for line in printed[0].splitlines())
    assert len(trained) == 2 and min(trained) > written


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    os.environ |= {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1", "SPARK_LOCAL_HOSTNAME": "localhost"}
    settings = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": False,
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        "spark.sql.execution.arrow.maxRecordsPerBatch": 64,
    }
    session = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    yield session
    session.stop()


def test_scoring_a_partitioned_table_on_spark(spark, scratch, rough, trained, test):
    X = test[0].astype({"savings": "Int64"}).assign(id=range(len(test[0])))
    X.loc[::7, "savings"] = None
    X.to_parquet("clients", partition_cols=["dependents"])
    rough.save("rough.rules")
    trained.save("model.kbann")
    table, output = str(scratch / "clients"), str(scratch / "scored")
    runpy.run_path(EXAMPLES / "spark_scoring.py")["main"](["rough.rules", "model.kbann", table, output, "--keep", "id"])

    rules, model = (pd.read_parquet(f"scored/{name}").sort_values("id") for name in ["rules", "model"])
    expected = rough.predict(X)
    assert expected.isna().any()
    assert rules["invest_stocks"].astype("boolean").tolist() == expected.tolist()
    assert (model["invest_stocks"] == "true").tolist() == trained.predict(X).tolist()
    np.testing.assert_array_equal(model["probability"], trained.predict_proba(X).max(axis=1))


def test_the_manual_s_page_on_spark(spark, run_page):
    names = run_page("docs/spark.md")
    assert names["by_rules"].count() == names["by_model"].count() == 1000
    assert len(names["scores"]) == 5
