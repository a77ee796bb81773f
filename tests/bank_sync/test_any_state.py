import json

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from portal.bank_sync.state import Base, State

SEEDED = settings(
    derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
VALUES = st.recursive(
    st.none() | st.integers() | st.just("abc"),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.just("a.md"), inner),
    max_leaves=5,
)


@SEEDED
@given(damaged=st.binary(max_size=8) | VALUES.map(json.dumps).map(str.encode))
def test_a_damaged_state_gives_a_sound_base_or_none_and_is_written_anew(tmp_path, damaged):
    State(tmp_path, "store").file.write_bytes(damaged)
    state = State(tmp_path, "store")
    assert [type(part) for part in state.get("a.md") or ()] in ([], [int, str, str])
    state.set("a.md", Base(2, "theirs", "ours"))
    assert State(tmp_path, "store").get("a.md") == (2, "theirs", "ours")
