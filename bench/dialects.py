"""Druid SQL as the peers spell it."""

import re
from pathlib import Path

TIME_UNITS = {"PT1H": "hour", "P1D": "day"}


def translate(druid_sql: str, functions: dict[str, str]) -> str:
    """Renames `functions`, truncates times with date_trunc, and reads JSON as a struct's fields."""
    sql = re.sub(r"\w+(?=\()", lambda name: functions.get(name[0], name[0]), druid_sql)
    sql = re.sub(r"JSON_VALUE\((\w+), '\$([\w.]+)'[^)]*\)", r"\1\2", sql)
    return re.sub(
        r"TIME_FLOOR\((\w+), '(\w+)'\)",
        lambda call: f"date_trunc('{TIME_UNITS[call[2]]}', {call[1]})",
        sql,
    )


def quoted(path: Path) -> str:
    return "'" + str(path).replace("'", "''") + "'"
