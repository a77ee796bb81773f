"""What an English-only model can read: to it, any two texts in another language look alike. Pure."""

import regex

from patterns.search.terms import STOP_WORDS

LATIN = regex.compile(r"\p{Latin}")
OTHER_SCRIPTS = regex.compile(r"(?V1)[\p{L}--\p{Latin}][[\p{L}\p{M}]--\p{Latin}]*+")
PLAIN_WORD = regex.compile(r"(?<![\w./`-])\p{L}++(?![\w/`(-]|\.\w)")
# The commonest words of French, German, Spanish, Portuguese, Italian, Dutch, Polish, the Nordic languages,
# Turkish and Indonesian, without those that English or code also has.
FOREIGN_WORDS = frozenset(
    """
    le la les des du de un une et est sont dans pour sur avec pas ne que qui au aux avant après il nous
    der das den dem ein eine einen und ist sind nicht mit für von zu auf wird werden bei nach vor im wir
    el los las una y es en por para con se al antes os um uma não com da na são ao è di che per gli della
    het een van niet voor zijn wordt nie się jest przed że och är att inte og er ikke på til ve bir için ile
    yang dan untuk tidak dengan
    """.split()  # noqa: SIM905
)


def english_part(text: str) -> str:
    """The text without words in other scripts, or "" if it is not mostly English."""
    if not text.isascii():
        foreign = sum(map(len, OTHER_SCRIPTS.findall(text)))
        if 2 * foreign > len(LATIN.findall(text)):
            return ""
        text = OTHER_SCRIPTS.sub(" ", text)
    words = PLAIN_WORD.findall(text.lower())
    foreign_words = len(FOREIGN_WORDS.intersection(words))
    english_words = sum(len(word) > 1 for word in STOP_WORDS.intersection(words))
    return "" if foreign_words >= 2 and foreign_words > english_words else text
