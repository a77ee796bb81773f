import pytest

from tests.review.support import receiving


@pytest.fixture(autouse=True)
def _webhooks_stay_on_loopback(settings):
    with receiving() as receiver:
        settings.WEBHOOK_HOSTS = [receiver.host]
        yield
