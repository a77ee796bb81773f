"""The MCP clients that the speed benchmark times. They do no more than a call needs, so as to add little."""

import http.client
import json
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

Message = dict[str, Any]
VERSION = "2025-06-18"
STOP_SECONDS = 20


class Unsound(Exception):
    """A server did not do the work, so its timing would mean nothing."""


class Client:
    _asked = 0

    def exchange(self, request: Message) -> Message:
        raise NotImplementedError

    def ask(self, method: str, **params: Any) -> Message:
        self._asked += 1
        answer = self.exchange({"jsonrpc": "2.0", "id": self._asked, "method": method, "params": params})
        if "result" not in answer or answer["result"].get("isError"):
            raise Unsound(f"{method} failed: {answer}")
        return answer["result"]

    def call(self, tool: str, **arguments: Any) -> str:
        return self.ask("tools/call", name=tool, arguments=arguments)["content"][0]["text"]


@dataclass(frozen=True)
class Program:
    """A command with a scratch folder, which is its HOME and holds its log."""

    command: Sequence[str | Path]
    home: Path
    environment: dict[str, str]

    @contextmanager
    def running(self) -> Iterator[subprocess.Popen[bytes]]:
        with (self.home / "stderr.log").open("ab") as log:
            process = subprocess.Popen(
                self.command,
                cwd=self.home,
                env=self.environment | {"HOME": str(self.home)},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
            )
        with process:
            try:
                yield process
            finally:
                process.terminate()
                try:
                    process.wait(STOP_SECONDS)
                except subprocess.TimeoutExpired:
                    process.kill()

    def last_words(self) -> str:
        return (self.home / "stderr.log").read_text(encoding="utf-8", errors="replace")[-2000:]


class Stdio(Client):
    def __init__(self, program: Program, process: subprocess.Popen[bytes]) -> None:
        self.program, self.process = program, process
        about = {"name": "benchmark", "version": "1"}
        self.ask("initialize", protocolVersion=VERSION, capabilities={}, clientInfo=about)
        self._send({"jsonrpc": "2.0", "method": "notifications/initialized"})
        if not self.ask("tools/list")["tools"]:
            raise Unsound(f"{program.command[0]} listed no tools.")

    def exchange(self, request: Message) -> Message:
        self._send(request)
        for line in self.process.stdout:
            if line.startswith(b"{") and (answer := json.loads(line)).get("id") == request["id"]:
                return answer
        raise Unsound(f"{self.program.command[0]} ended without an answer:\n{self.program.last_words()}")

    def _send(self, message: Message) -> None:
        self.process.stdin.write(json.dumps(message).encode() + b"\n")
        self.process.stdin.flush()


class Http(Client):
    def __init__(self, connection: http.client.HTTPConnection, token: str) -> None:
        self._connection = connection
        self._headers = {
            "Authorization": f"Bearer {token}",
            "Accept": "application/json, text/event-stream",
            "Content-Type": "application/json",
            "MCP-Protocol-Version": VERSION,
        }

    def exchange(self, request: Message) -> Message:
        self._connection.request("POST", "/mcp", json.dumps(request).encode(), self._headers)
        return json.load(self._connection.getresponse())


@contextmanager
def over_stdio(program: Program) -> Iterator[Stdio]:
    """Start a server, and yield once it has listed its tools."""
    with program.running() as process:
        yield Stdio(program, process)


@contextmanager
def over_http(url: str, token: str) -> Iterator[Http]:
    with closing(http.client.HTTPConnection(urlsplit(url).netloc)) as connection:
        yield Http(connection, token)
