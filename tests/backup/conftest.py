import pytest
from django.contrib.sessions.backends.db import SessionStore

from accounts.models import Event
from patterns.models import Embedding, Pattern
from tests.cast import store, token_of
from tests.cli.conftest import run  # noqa: F401
from tests.doors.conftest import _webhooks_stay_on_loopback  # noqa: F401
from tests.doors.scene import Scene
from tests.doors.test_every_door import TABLES


@pytest.fixture
def furnished(transactional_db, tiny_model, owner, moderator, author, teammate, outsider):
    """One of everything that has a door, and values that travel badly. Gives a token."""
    scene = Scene(owner, moderator, author)
    for table in TABLES:
        if hasattr(table, "furnish"):
            table.furnish(scene)
    store(author, "Deploy the 设计 service\tafter \\N lunch 🚀\nand 100%s 'never' before", tags=['"quoted"'])
    owner.user.set_password("a long password")
    owner.user.save()
    SessionStore().create()
    Event.objects.create(team=owner.team, action="odd", data={"none": None, "third": 1 / 3, "é": [2**60]})
    Event.objects.create(team=owner.team, action="deleted").delete()
    Pattern.objects.filter(pk=scene.live.pk).update(confidence=0.1 + 0.2)
    Embedding.objects.create(team=owner.team, pattern=scene.live, model="other", vector=bytes(range(256)))
    Embedding.objects.create(team=owner.team, pattern=scene.pending, model="other", vector=b"")
    return token_of(author)


@pytest.fixture
def backup(run, tmp_path):  # noqa: F811
    """Backs the test database up, and gives the file."""

    def back_up():
        done = run("backup", str(path := tmp_path / "lore.backup"))
        assert done.exit_code == 0, done.output
        return path

    return back_up
