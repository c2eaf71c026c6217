import pytest

from tests.support.push_service import push_service


@pytest.fixture(scope="module")
def service():
    with push_service() as running:
        yield running
