"""Builds Druid's JSON for batch tasks."""

import json


def batch_task(datasource, source, dimensions, *, append=False, tuning=None, **granularity):
    """A task that reads JSON lines whose time is in `t`. `granularity` joins granularitySpec."""
    return {
        "type": "index_parallel",
        "spec": {
            "dataSchema": {
                "dataSource": datasource,
                "timestampSpec": {"column": "t", "format": "auto"},
                "dimensionsSpec": {"dimensions": dimensions},
                "granularitySpec": {"segmentGranularity": "day", "rollup": False} | granularity,
            },
            "ioConfig": {
                "type": "index_parallel",
                "inputSource": source,
                "inputFormat": {"type": "json"},
                "appendToExisting": append,
            },
            "tuningConfig": {"type": "index_parallel"} | (tuning or {}),
        },
    }


def json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def inline_task(datasource, rows, **options):
    """A task that loads a list of dicts, each column typed by its first value that is not None.

    A list is a multi-value string, and a tuple an array.
    """
    kinds = {int: "long", float: "double", dict: "auto", tuple: "auto"}
    types = {}
    for row in rows:
        for name, value in row.items():
            if name != "t" and value is not None:
                types.setdefault(name, kinds.get(type(value), "string"))
    dimensions = [{"name": name, "type": kind} for name, kind in types.items()]
    source = {"type": "inline", "data": json_lines(rows)}
    return batch_task(datasource, source, dimensions, **options)


def file_task(datasource, source, input_format=None, **dimensions_spec):
    """A task whose dimensions are discovered, with their types, unless they are given."""
    task = batch_task(datasource, source, [])
    task["spec"]["dataSchema"]["dimensionsSpec"] = dimensions_spec or {"useSchemaDiscovery": True}
    if input_format:
        task["spec"]["ioConfig"]["inputFormat"] = input_format
    return task


def extern(source, input_format, columns):
    """The table in SQL."""
    arguments = (json.dumps(part).replace("'", "''") for part in (source, input_format))
    return "TABLE(EXTERN('{}', '{}')) EXTEND ({})".format(*arguments, columns)
