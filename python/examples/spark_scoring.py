"""Scores a partitioned Parquet table on Spark: with the rules as SQL, and with a trained model.

    python spark_scoring.py THEORY MODEL TABLE OUTPUT --keep id

For a cluster, run it with `spark-submit`. The SQL needs nothing on the workers; the model needs kbann there.
"""

import argparse
from collections.abc import Iterable, Iterator

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import DoubleType, StringType, StructField, StructType

import kbann


def score_with_rules(theory: kbann.Theory, table: DataFrame, keep: list[str]) -> DataFrame:
    """Spark plans the query as it does any other, so it reads only the columns and the partitions that are needed."""
    table.createOrReplaceTempView("to_score")
    return table.sparkSession.sql(theory.to_sql("spark", table="to_score", keep=keep))


def score_with_model(model: kbann.Model, table: DataFrame, keep: list[str]) -> DataFrame:
    """The model travels to each worker once, and answers a whole Arrow batch at a time."""
    shared = table.sparkSession.sparkContext.broadcast(model)
    answers = [StructField(model.output, StringType()), StructField("probability", DoubleType())]
    schema = StructType(answers + [table.schema[name] for name in keep])

    def score(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        classes = pa.array(shared.value.classes).cast(pa.string())
        for batch in batches:
            # Spark already runs a task on each core.
            chances = shared.value.predict_proba(batch, n_jobs=1)
            columns = [classes.take(chances.argmax(axis=1)), pa.array(chances.max(axis=1))]
            yield pa.record_batch(columns + batch.select(keep).columns, names=schema.names)

    return table.mapInArrow(score, schema)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ["theory", "model", "table", "output"]:
        parser.add_argument(name, metavar=name.upper())
    parser.add_argument("--keep", nargs="*", default=[], metavar="COLUMN", help="columns to copy beside the answers")
    given = parser.parse_args(arguments)

    table = SparkSession.builder.getOrCreate().read.parquet(given.table)
    score_with_rules(kbann.Theory.load(given.theory), table, given.keep).write.parquet(f"{given.output}/rules")
    score_with_model(kbann.Model.load(given.model), table, given.keep).write.parquet(f"{given.output}/model")


if __name__ == "__main__":
    main()
