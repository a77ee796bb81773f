import pytest

from tests.cast import token_of
from tests.mcp.support import live_portal  # noqa: F401


@pytest.fixture
def token(transactional_db, author):
    return token_of(author)
