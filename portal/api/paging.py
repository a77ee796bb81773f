from patterns import limits
from patterns.wire import Json
from portal.api.arguments import Paging


def page(items: list[Json], count: int, asked: Paging) -> Json:
    answer = {"items": items, "count": count, "has_more": asked.offset + len(items) < count}
    if asked.limit > limits.RESULTS:
        answer["notice"] = f"limit is capped at {limits.RESULTS}."
    return answer
