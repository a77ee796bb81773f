import pytest

from patterns.services.webhooks import set_webhook
from tests.review.support import receiving


@pytest.fixture
def receiver(settings):
    with receiving() as receiver:
        settings.WEBHOOK_HOSTS = [receiver.host]
        yield receiver


@pytest.fixture
def webhook(owner, receiver):
    return set_webhook(owner, receiver.url)
