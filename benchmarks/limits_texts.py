"""The texts of the limits benchmark: an ordinary one, and those that are awkward for some parser."""

import random
import string
from collections.abc import Callable

Maker = Callable[[random.Random], str]

WORDS = """
    the a is to of in for with never always before after run retry deploy migrate cache queue worker request
    timeout index schema release branch token key settings service client `make` test, build. fails. first.
""".split()  # noqa: SIM905


def _noise(chance: random.Random, length: int) -> str:
    return "".join(chance.choices(string.ascii_letters + string.digits, k=length))


def _paragraph(chance: random.Random) -> str:
    def line(length: int) -> str:
        return " ".join(chance.choices(WORDS, k=length)).capitalize()

    return f"## {line(3)}\n\n{line(40)}.\n\n- {line(9)}\n- {line(9)}\n\n"


def _any_of(*pieces: str) -> Maker:
    return lambda chance: chance.choice(pieces)


KINDS: dict[str, Maker] = {
    "ordinary": _paragraph,
    "one word": lambda chance: _noise(chance, 50),
    "headings": lambda chance: f"# {chance.choice(WORDS)}\n",
    "brackets": _any_of("[", "[", "![", "](", "(", "{"),
    "secrets": lambda chance: f"ghp_{_noise(chance, 36)} ",
    "near-secrets": _any_of("token=", "key:", "curl ", "password=$A ", "send it ", "sh $(a ", "bearer "),
    "CJK": lambda chance: chr(chance.randrange(0x4E00, 0x9FA5)),
    "marks": _any_of("\u0301", "\u0316", "\u0f73", "\u05b0"),
}


def text_of(kind: str, size: int, seed: int, *, in_bytes: bool = False) -> str:
    """Exactly `size` characters, or bytes of UTF-8. No two seeds give the same text, so no cache helps."""
    chance, pieces, length = random.Random(seed), [], 0
    while length < size:
        pieces.append(KINDS[kind](chance))
        length += len(pieces[-1])
    text = "".join(pieces)[:size]
    if in_bytes:
        text = text.encode()[:size].decode(errors="ignore")
        text += " " * (size - len(text.encode()))
    return text


def edited(text: str) -> str:
    """With one character in every 500 replaced, which never makes it longer."""
    return "".join("x" + text[at + 1 : at + 500] for at in range(0, len(text), 500))
