from tests.support.connections import home, hosted, owner, owner_api, second_server  # noqa: F401
