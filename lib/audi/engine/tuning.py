"""What each engine is started with."""

import os

DELTA = {
    "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
    "spark.sql.session.timeZone": "UTC",
    "spark.python.sql.dataFrameDebugging.enabled": "false",  # it inspects the Python stack for every Column
}
# Spark's defaults suit a cluster. On one machine, the fixed cost of each task and commit is what counts.
ONE_MACHINE = {
    "spark.sql.shuffle.partitions": str(os.cpu_count() or 2),
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.maxConcurrentOutputFileWriters": "400",  # spares a sort of every payload by its day
    "spark.sql.sources.parallelPartitionDiscovery.threshold": "10000",
    "spark.sql.sources.parallelPartitionDiscovery.parallelism": "2",  # or VACUUM lists files in 10,000 tasks
    "spark.sql.parquet.columnarReaderBatchSize": "512",  # in rows, and a raw row can be a page of 200 cars
    "spark.sql.parquet.compression.codec": "zstd",  # hashed ids take half the room. Sail writes Delta as snappy alone
    "spark.sql.constraintPropagation.enabled": "false",
    "spark.sql.icu.caseMappings.enabled": "false",  # codes are ASCII
    "spark.databricks.delta.stats.skipping": "false",  # days are partitions, and statistics would skip no more
    "spark.databricks.delta.snapshotPartitions": "1",
    "spark.databricks.delta.allFilesInCrc.thresholdNumFiles": "1000",  # spares replaying the log of a year of days
    "spark.databricks.delta.replaceWhere.dataColumns.enabled": "false",  # only whole partitions are ever replaced
    "spark.databricks.delta.merge.materializeSource": "all",  # or MERGE computes its source twice
}
OWN_JVM = {
    "spark.master": "local[*]",
    "spark.driver.host": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.driver.memory": "4g",
    "spark.log.level": "WARN",  # or each INFO line is built, then dropped
    "spark.buffer.pageSize": "4m",  # each sort and aggregate clears a page, of 64 MB by default
    "spark.sql.artifact.isolation.enabled": "false",  # so that generated code is compiled once, not once per session
    "spark.sql.codegen.cache.maxEntries": "3000",
    # No .crc beside each file: they double the writes, and go stale when another engine replaces the file.
    "spark.hadoop.fs.file.impl": "org.apache.hadoop.fs.RawLocalFileSystem",
    "spark.hadoop.fs.AbstractFileSystem.file.impl": "org.apache.hadoop.fs.local.RawLocalFs",
}
JAVA_OPTIONS = (
    "-Duser.timezone=UTC",
    "-XX:+UseTransparentHugePages",  # which only Linux has; Spark tells the JVM to pass over a flag that it lacks
    "-XX:+UseParallelGC -Xms4g -Xmn2g -XX:MetaspaceSize=512m -XX:ReservedCodeCacheSize=400m",
)
# The optimizing compiler spends a minute on Spark itself. Only a national lake has the rows to repay that.
QUICK_COMPILER_ONLY = "-XX:TieredStopAtLevel=1"
SMALL_BYTES = 100 << 20  # of landed and raw files together: about a national week
# Hashed ids take half the room in zstd, and least at its quickest level. A dictionary of them gains nothing, so it is
# given up early. One of 10,000 feature ids still fits.
DICTIONARY_BYTES = str(256 << 10)
PAGE_ROWS = "100000"  # a page is compressed by itself
SPARK_PARQUET = {
    "compression": "zstd",
    "parquet.compression.codec.zstd.level": "1",
    "parquet.dictionary.page.size": DICTIONARY_BYTES,
    "parquet.page.row.count.limit": PAGE_ROWS,
}
SAIL_PARQUET = {
    "compression": "zstd(1)",
    "dictionary_page_size_limit": DICTIONARY_BYTES,
    "data_page_row_count_limit": PAGE_ROWS,
}
SAIL_PYTHON_TASKS = 2  # they share one interpreter: one decodes while the other's rows are sorted and stored
SAIL = {
    "RUST_LOG": "off",
    "SAIL_PARQUET__COMPRESSION": "snappy",
    "SAIL_PARQUET__FILE_METADATA_CACHE__SIZE_LIMIT": str(64 << 20),  # by default it has none
    "SAIL_EXECUTION__BATCH_SIZE": "8192",
}
