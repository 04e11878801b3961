"""Spark's own word count, for comparison: spark-submit spark_dataframe.py INPUT OUTPUT"""

import sys

from pyspark.sql import SparkSession
from pyspark.sql import functions as sql

source, target = sys.argv[1:]
lines = SparkSession.builder.getOrCreate().read.text(source)
words = lines.select(sql.explode(sql.split("value", r"\s+")).alias("word")).where("word != ''")
words.groupBy("word").count().select(sql.concat_ws("\t", "word", "count")).write.text(target)
