"""Bringing in a document. An import never changes one that the team has."""

from dataclasses import replace

from django.db import transaction
from django.utils import timezone

from accounts.actors import Actor
from accounts.errors import Invalid, Outdated
from accounts.models import Role
from patterns.document_names import document_key
from patterns.exchange.records import DocumentRecord, Refused, Remark, Skipped
from patterns.exchange.report import Report
from patterns.queries.documents import find_document
from patterns.queries.projects import name_key, resolve_project
from patterns.redaction import redact
from patterns.services.document_versions import draft, new_name
from patterns.services.documents import Written, write_document

DIFFERS = "the bank has, or has had, this file with other content, and an import overwrites none."


class DocumentImport:
    def __init__(self, actor: Actor, report: Report, project: str, dry_run: bool) -> None:
        self.actor, self.report, self.project, self.dry_run = actor, report, project, dry_run
        # A dry run leaves nothing behind to compare a later record with.
        self.rehearsed: dict[tuple[str, str], str] = {}

    def admit(self, record: DocumentRecord) -> None:
        try:
            self._admit(record, record.project.strip() or self.project.strip(), new_name(record.name))
        except Outdated:
            self.report.refused.append(Refused(record.place, DIFFERS))
        except Invalid as refusal:
            self.report.refused.append(Refused(record.place, str(refusal)))

    def _admit(self, record: DocumentRecord, project: str, name: str) -> None:
        actor, bank = self.actor, resolve_project(self.actor, project).name
        identity = name_key(bank), document_key(name)
        document = find_document(actor, project, name)
        digests = set(document.versions.values_list("digest", flat=True)) if document else set()
        if identity in self.rehearsed:
            digests.add(self.rehearsed[identity])
        if digests:
            if draft(actor, name, record.content).version.digest not in digests:
                raise Invalid(DIFFERS)
            self.report.already_there += 1
        elif actor.team.events.filter(action="document.purged", subject=f"{bank}/{name}"[:254]).exists():
            self.report.skipped.append(Skipped(record.place, "the team has deleted this file for good."))
        elif self.dry_run:
            with transaction.atomic():
                self.rehearsed[identity] = self._write(record, project, name).version.digest
                transaction.set_rollback(True)
        else:
            self._write(record, project, name)

    def _write(self, record: DocumentRecord, project: str, name: str) -> Written:
        # As a member, since a moderator's write approves suspect text, and nobody reads all that they import.
        written = write_document(replace(self.actor, role=Role.MEMBER), project, name, record.content)
        version, report = written.version, self.report
        if not written.changed:
            report.already_there += 1
            return written
        if record.modified_at and self.actor.can_moderate:
            version.created_at = min(record.modified_at, timezone.now())
            version.save(update_fields=["created_at"])
        if version.held:
            report.held.append(Remark(record.place, version.suspicion))
        else:
            report.imported += 1
            report.documents += 1
        if version.content != record.content:
            report.redacted += 1
            report.secrets.update(set(redact(record.content).kinds))
        return written
