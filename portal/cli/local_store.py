"""The portal's routes and tools, run in this process by the local owner's agent."""

import json
from typing import Any

from accounts.errors import Refusal
from portal.cli.calling import Store, StoreError
from portal.cli.operating import load_settings
from portal.client import jsonrpc
from portal.client.connection import Reply


class LocalStore(Store):
    remote = False

    def __init__(self, project: str) -> None:
        super().__init__(project)
        load_settings()
        from django.db import connection

        from accounts.auth import local_actor
        from portal.boot import boot

        # An everyday command must not migrate a shared database, on which `local_actor` refuses it.
        if connection.vendor == "sqlite":
            boot()
        try:
            self.actor = local_actor(self.session)
        except Refusal as refusal:
            raise StoreError(refusal.code, str(refusal)) from None

    def _route(self, method: str, path: str, body: bytes | None, timeout: float) -> Reply:
        from django.http import HttpResponseNotFound
        from django.test import RequestFactory
        from django.urls import Resolver404, resolve

        from portal.api.calls import act_as
        from portal.api.errors import JSON, error_format

        def respond(request: Any) -> Any:
            try:
                route = request.resolver_match = resolve(request.path_info)
            except Resolver404:
                return HttpResponseNotFound()
            return route.func(request, *route.args, **route.kwargs)

        headers = self.headers | {"Host": "localhost"}
        request = RequestFactory().generic(method, path, body or b"", JSON, headers=headers)
        act_as(request, self.actor)
        response = error_format(respond)(request)
        content = response.getvalue()
        return Reply(response.status_code, json.loads(content) if content else None)

    def _answer(self, request: bytes) -> Any:
        from portal.mcp import toolsets
        from portal.mcp.calls import call_tool
        from portal.mcp.tools import Call

        try:
            params = jsonrpc.parse(request)["params"]
        except jsonrpc.Unreadable as unreadable:
            return unreadable.answer
        call = Call(self.actor, params["arguments"], self.project)
        return {"result": call_tool(toolsets.pick(), params["name"], call)}
