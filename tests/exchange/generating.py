"""What the property-based tests of import and export share."""

from contextlib import contextmanager

from django.db import transaction
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st

ODD_VALUES = [
    *(None, True, 0, -1, 1.5, 2**31, 2**70, float("nan"), float("inf"), "", " ", "\x00", "\ud83d", "x" * 600),
    *("9999-12-31T23:59-12:00", "0001-01-01T00:00+12:00", "2026-01-31", "global", "project", "retired"),
    *([], {}, [None], [[]], [{}], ["\x00"], {"\x00": 1}, "[", "../x", "git@:", "https://[", "team-memory:"),
]
VALUES = st.sampled_from(ODD_VALUES) | st.text(max_size=10)


def examples(share=1.0):
    """A share of the profile's examples. Shrinking is left out, since an example may write a whole team."""
    return settings(
        max_examples=max(1, int(settings.default.max_examples * share)),
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


@st.composite
def damaged(draw, data):
    """The bytes with a few stretches overwritten, dropped or repeated."""
    dice, data = draw(st.randoms(use_true_random=True)), bytearray(data)
    for _ in range(dice.randint(1, 6)):
        start = dice.randrange(len(data) + 1)
        end = start + dice.choice([1, 1, 4, 200])
        size = len(data[start:end])
        data[start:end] = dice.choices(
            [dice.randbytes(size), b"\xff" * size, bytes(size), b"", data[start:end] * 2], [6, 2, 2, 1, 1]
        )[0]
    return bytes(data)
