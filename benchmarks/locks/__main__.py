"""Run `python -m benchmarks.locks`. It gives processor time too, since a busy machine inflates the clock."""

import argparse
import os
import tempfile

import django

from tests.support.environment import BLANK
from tests.support.model_server import ModelServer

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--memory", action="store_true", help="measure only growth, with peak memory")
options = parser.parse_args()

with ModelServer() as model, tempfile.TemporaryDirectory(prefix="pippa-benchmark-") as folder:
    os.environ.update(
        BLANK,
        DJANGO_SETTINGS_MODULE="pippa.settings",
        PIPPA_DATA_DIR=folder,
        DATABASE_URL="",
        PIPPA_MODEL="openai:test",
        PIPPA_MODEL_URL=f"{model.url}/v1",
    )
    django.setup()
    from benchmarks.locks import work

    work.measure(memory=options.memory)
