"""An in-process fake of the Spark API that the example uses. It avoids the JVM's startup time."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from tempfile import TemporaryDirectory
from typing import Any

import spark_word_count as job
from pyspark import SparkFiles

Function = Callable[..., Any]


@dataclass
class FakeRDD:
    items: list[Any]
    partition_count: int = 1

    def collect(self) -> list[Any]:
        return self.items

    def persist(self, _level: object) -> "FakeRDD":
        return self

    def union(self, other: "FakeRDD") -> "FakeRDD":
        return FakeRDD(self.items + other.items)

    def filter(self, predicate: Function) -> "FakeRDD":
        return FakeRDD(list(filter(predicate, self.items)))

    def map(self, function: Function) -> "FakeRDD":
        return FakeRDD(list(map(function, self.items)))

    def mapValues(self, function: Function) -> "FakeRDD":
        return FakeRDD([(key, function(value)) for key, value in self.items])

    def flatMap(self, function: Function) -> "FakeRDD":
        return FakeRDD([output for item in self.items for output in function(item)])

    def partitionBy(self, partition_count: int, _partitioner: Function) -> "FakeRDD":
        return FakeRDD(self.items, partition_count)

    def mapPartitionsWithIndex(self, function: Function) -> "FakeRDD":
        return FakeRDD(list(range(self.partition_count))).flatMap(
            lambda index: function(index, [item for item in self.items if item[0] == index])
        )


@dataclass
class FakeContext:
    files_directory: str
    defaultParallelism: int = 2

    def parallelize(self, items: Iterable[Any], _partition_count: int) -> FakeRDD:
        return FakeRDD(list(items))

    def addFile(self, path: str) -> None:
        os.symlink(
            os.path.abspath(path), os.path.join(self.files_directory, os.path.basename(path))
        )


@contextmanager
def start_fake_spark() -> Iterator[FakeContext]:
    with TemporaryDirectory() as files_directory:
        SparkFiles.getRootDirectory = lambda: files_directory
        context = FakeContext(files_directory)
        context.addFile(shutil.which("wc-mr") or "wc-mr")
        yield context


def patch_job() -> None:
    job.start_spark = start_fake_spark
