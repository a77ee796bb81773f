import io
import math

from charset_normalizer import from_bytes

from accounts.errors import Invalid

# Legacy code pages can only be guessed at, and a wrong guess would store other letters without a sign.
UNICODE = ["utf_8", "utf_16", "utf_32"]
NOT_UNICODE = "The file is not Unicode text (UTF-8, or UTF-16 with a BOM). Save it as UTF-8."


def decode(data: bytes, *, keep_utf8_bom: bool = False) -> str:
    # No threshold: code and symbols look like noise to the detector, and are text all the same.
    match = from_bytes(data, cp_isolation=UNICODE, threshold=math.inf, preemptive_behaviour=False).best()
    if match is None:
        raise Invalid(NOT_UNICODE)
    return "\ufeff" * (keep_utf8_bom and match.bom and match.encoding == "utf_8") + str(match)


def decode_lines(data: bytes) -> list[str]:
    # Not `splitlines`, which also breaks at U+2028 and others. Files joined with `cat` keep their BOMs.
    return [line.rstrip("\n").removeprefix("\ufeff") for line in io.StringIO(decode(data), newline=None)]
