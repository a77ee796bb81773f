"""Odd text for the properties: pieces that mean something to a parser, among any characters at all."""

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

quickly = settings(max_examples=60, suppress_health_check=[HealthCheck.too_slow])

ODD = [*" \n\r\t\0\u200b\u202e\ufeff\u0301\u0f73\uff9e\ufdfaİßſ设ก😀\U000e0041", "\r\n"]


def made_of(*pieces, most=25, surrogates=False):
    odd = st.sampled_from(ODD + ["\ud83d"] * surrogates) | st.characters(codec="utf-8")
    own = st.sampled_from(pieces)
    # Hypothesis takes equal branches for one, so the weights are drawn.
    piece = st.integers(0, 4).flatmap(lambda n: odd if n == 4 else own)
    return st.lists(piece, max_size=most).map("".join)
