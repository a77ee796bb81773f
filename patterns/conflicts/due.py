"""Which patterns the scan has yet to visit."""

from django.db.models import BigIntegerField, Exists, OuterRef, Q
from django.db.models.functions import Coalesce

from accounts.actors import Actor
from patterns.conflicts.judge import VERSION
from patterns.models import Embedding, Scanned
from patterns.queries.patterns import live
from patterns.search.meaning import encoder


def unscanned(actor: Actor, *, with_model: bool = False) -> list[int]:
    """The live patterns whose text, neighbours or judge changed since their last scan, newest first."""
    done = Scanned.objects.filter(
        pattern=OuterRef("pk"),
        revision=OuterRef("current"),
        judge=VERSION,
        place=Coalesce(OuterRef("project"), 0, output_field=BigIntegerField()),
        scanned_at__gte=OuterRef("status_changed_at"),
    )
    if model := encoder():
        read = Embedding.objects.filter(pattern=OuterRef("pattern"), model=model.key).exclude(vector=b"")
        done = done.filter(Q(embedder=model.key) | ~Exists(read))
    if with_model:
        done = done.filter(lacked_model=False)
    return list(live(actor).filter(~Exists(done)).order_by("-current").values_list("pk", flat=True))
