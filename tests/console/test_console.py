"""Runs the console's Playwright tests, giving them a browser and real sources to load from."""

import json
import os
import shlex
import subprocess
from pathlib import Path

from pyarrow.fs import S3FileSystem

from scripts.services.chromium import find_chromium
from scripts.services.minio import ACCESS_KEY_ID, BUCKET, SECRET_ACCESS_KEY
from support.kafka import Topic
from support.tasks import json_lines
from support.web import WebServer, reply

CONSOLE = Path(__file__).parents[2] / "console"
ROWS = [{"timestamp": f"2024-03-01T0{number}:00:00Z", "id": number} for number in range(10)]

# Each of these gives what to type into the console's form, by the labels of its fields.


def s3_form(minio):
    endpoint = minio.config("console")["endpoint"]
    files = S3FileSystem(
        access_key=ACCESS_KEY_ID,
        secret_key=SECRET_ACCESS_KEY,
        region="us-east-1",
        endpoint_override=endpoint,
    )
    for name, rows in {"a": ROWS[:5], "b": ROWS[5:]}.items():
        with files.open_output_stream(f"{BUCKET}/console/{name}.json") as stream:
            stream.write(json_lines(rows).encode())
    return {
        "Prefix": f"s3://{BUCKET}/console/",
        "Endpoint": endpoint,
        "Access key id": ACCESS_KEY_ID,
        "Secret access key": SECRET_ACCESS_KEY,
    }


def kafka_form(kafka):
    topic = Topic(kafka, "console", partitions=2)
    topic.send(ROWS)
    return {"Brokers": kafka.address, "Topic": topic.name}


def url_form(web):
    return {"Address of a file": web.serve("/rows.json", reply(json_lines(ROWS)))}


def test_in_a_browser(kafka, minio, tmp_path):
    """PLAYWRIGHT_ARGS picks some of them, as in PLAYWRIGHT_ARGS=explore."""
    with WebServer() as web:
        forms = {"S3": s3_form(minio), "KAFKA": kafka_form(kafka), "URL": url_form(web)}
        environment = {f"OGHAM_TEST_{name}": json.dumps(form) for name, form in forms.items()}
        environment["OGHAM_CHROMIUM"] = str(find_chromium(tmp_path))
        chosen = shlex.split(os.environ.get("PLAYWRIGHT_ARGS", ""))
        command = ["node_modules/.bin/playwright", "test", *chosen]
        assert subprocess.run(command, cwd=CONSOLE, env=os.environ | environment).returncode == 0
