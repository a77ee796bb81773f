import math

from charset_normalizer import from_bytes

from accounts.errors import Invalid

# Legacy code pages can only be guessed at, and a wrong guess would store other letters without a sign.
UNICODE = ["utf_8", "utf_16", "utf_32"]


def decode(data: bytes) -> str:
    # No threshold: code and symbols look like noise to the detector, and are text all the same.
    match = from_bytes(data, cp_isolation=UNICODE, threshold=math.inf, preemptive_behaviour=False).best()
    if match is None:
        raise Invalid("The file is not Unicode text (UTF-8, or UTF-16 with a BOM). Save it as UTF-8.")
    return str(match)
