"""Bringing in records from any format, under the same checks as a store."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from django.db import transaction

from accounts.actors import Actor
from accounts.errors import Invalid
from accounts.models import Role
from accounts.services.writing import writing
from patterns.exchange.records import Record, Refused, Remark
from patterns.models import Pattern, Project
from patterns.services.arrivals import Arrival, Known, inspect
from patterns.services.holding import reason_to_hold
from patterns.services.projects import destination
from patterns.services.storing import find_same, new_pattern, save_new_patterns

# Others wait while a batch is written.
BATCH_RECORDS = 100
BATCH_CHARACTERS = 500_000


@dataclass
class Report:
    """Each record is in exactly one of the first four."""

    imported: int = 0
    already_there: int = 0
    held: list[Remark] = field(default_factory=list)
    refused: list[Refused] = field(default_factory=list)
    redacted: int = 0
    secrets: Counter[str] = field(default_factory=Counter)
    ignored: Counter[str] = field(default_factory=Counter)

    @property
    def total(self) -> int:
        return self.imported + self.already_there + len(self.held) + len(self.refused)


def import_records(
    actor: Actor, records: Iterable[Record | Refused], *, project: str = "", dry_run: bool = False
) -> Report:
    """Add what is new, in short transactions. An import that was cut short can simply be run again."""
    actor.require(Role.MEMBER, "import patterns")
    run = _Import(actor, dry_run)
    for batch in _batches(_inspected(actor, records, project)):
        with writing(actor, Role.MEMBER, "import patterns"):
            patterns = run.admit(batch)
            if dry_run:
                transaction.set_rollback(True)
            elif patterns:
                save_new_patterns(actor, patterns, "pattern.imported")
    return run.report


def _inspected(
    actor: Actor, records: Iterable[Record | Refused], project: str
) -> Iterator[Arrival | Refused]:
    for record in records:
        try:
            yield record if isinstance(record, Refused) else inspect(actor, record, project)
        except Invalid as refusal:
            yield Refused(record.place, str(refusal))


def _batches(arrivals: Iterable[Arrival | Refused]) -> Iterator[list[Arrival | Refused]]:
    batch, size = [], 0
    for arrival in arrivals:
        batch.append(arrival)
        size += 0 if isinstance(arrival, Refused) else sum(map(len, arrival.text.prose))
        if len(batch) == BATCH_RECORDS or size >= BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


class _Import:
    def __init__(self, actor: Actor, dry_run: bool) -> None:
        self.actor, self.dry_run = actor, dry_run
        self.report = Report()
        self.known = Known(actor)
        self.projects: dict[tuple[str, str], Project | None] = {}

    def admit(self, batch: list[Arrival | Refused]) -> list[Pattern]:
        """Account for each record, and return the new patterns unsaved. The caller holds the write lock."""
        # Projects may have been merged since the last batch, and a dry run has undone those that it made.
        earlier, self.projects = self.projects, {}
        for target in earlier if self.dry_run else ():
            self._project(target)
        self.known.look_up([each for each in batch if isinstance(each, Arrival)])
        patterns = []
        for arrival in batch:
            if isinstance(arrival, Refused):
                self.report.refused.append(arrival)
                continue
            try:
                if pattern := self._new(arrival):
                    patterns.append(pattern)
                    self._count(arrival, pattern)
                else:
                    self.report.already_there += 1
            except Invalid as refusal:
                self.report.refused.append(Refused(arrival.record.place, str(refusal)))
        return patterns

    def _new(self, arrival: Arrival) -> Pattern | None:
        actor, text, record = self.actor, arrival.text, arrival.record
        if self.known.has_id(arrival):
            return None
        project = self._project(arrival.target)
        if not record.source_id and (self.known.has_text(text, project) or find_same(actor, text, project)):
            return None
        self.known.add(arrival, project)
        hold = reason_to_hold(actor, text, project, arrival.inspection.suspicion) or record.hold
        pattern = new_pattern(actor, text, project, hold=hold)
        pattern.uid, pattern.import_key, pattern.contributor = arrival.uid, arrival.key, arrival.contributor
        if actor.can_moderate:
            _carry_evidence(record, pattern)
        return pattern

    def _project(self, target: tuple[str, str]) -> Project | None:
        if target not in self.projects:
            with transaction.atomic():
                self.projects[target] = destination(self.actor, *target)
        return self.projects[target]

    def _count(self, arrival: Arrival, pattern: Pattern) -> None:
        if pattern.status_reason:
            self.report.held.append(Remark(arrival.record.place, pattern.status_reason))
        else:
            self.report.imported += 1
        self.report.redacted += bool(arrival.inspection.redacted)
        self.report.secrets.update(list(arrival.inspection.redacted))
        self.report.ignored.update(arrival.record.ignored)


def _carry_evidence(record: Record, pattern: Pattern) -> None:
    revision, now = pattern.revision, pattern.created_at
    created = min(record.created_at or record.last_confirmed_at or now, now)
    pattern.created_at = revision.created_at = created
    revision.clock_started_at = min(record.last_confirmed_at or created, now)
    revision.imported_confirmations, revision.imported_corrections = record.confirmations, record.corrections
