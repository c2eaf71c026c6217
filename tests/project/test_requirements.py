import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.environment import ROOT

pytestmark = pytest.mark.any_database

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def pins(*files):
    lines = [line for file in files for line in (ROOT / file).read_text().splitlines()]
    return {canonicalize_name(pin.name): next(iter(pin.specifier)).version for pin in map(Requirement, lines)}


@pytest.mark.parametrize("extra", [None, *PROJECT["optional-dependencies"]])
def test_every_range_is_pinned_within_itself(extra):
    ranges = PROJECT["optional-dependencies"][extra] if extra else PROJECT["dependencies"]
    pinned = pins("requirements.txt", *([f"requirements/{extra}.txt"] if extra else []))
    for wanted in map(Requirement, ranges):
        assert pinned[canonicalize_name(wanted.name)] in wanted.specifier, wanted


def test_the_manual_installs_the_sound_decoder_within_its_range():
    [decoder] = (
        each for each in PROJECT["optional-dependencies"]["speech"] if Requirement(each).name == "av"
    )
    assert f"pip install '{decoder}' numpy" in (ROOT / "docs" / "voice.md").read_text()
