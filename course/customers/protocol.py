"""Both ends of real MCP: the SDK's server with one addition, and its client without `await`."""

import asyncio
import contextlib
import importlib
import logging
import logging.handlers
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from mcp import Client, MCPError
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError, UnexpectedToolError
from mcp.types import CallToolResult, TextContent, Tool
from pydantic import ValidationError

from course.customers.records import Doubled, Listing, Request, Response, Transcript

# The client would load this at its first result. It is slow, and each fork of the judge would pay.
importlib.import_module("jsonschema")


class GatewayServer(MCPServer):
    """This server lets `on_malformed` answer a call whose arguments do not fit the schema.

    The SDK refuses such a call before any tool runs, so the audit log would never record it.
    """

    def __init__(self, on_malformed: Callable[[str, dict[str, Any]], CallToolResult]) -> None:
        super().__init__("customer-gateway", log_level=None)
        self._on_malformed = on_malformed

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        try:
            return await super().call_tool(name, arguments, context)
        except UnexpectedToolError:
            raise
        except ToolError as error:
            if not isinstance(error.__cause__, ValidationError):
                raise
        return self._on_malformed(name, arguments)


def talk(server: MCPServer, requests: Sequence[Request] = ()) -> Transcript:
    """Connects the SDK's client to `server`, lists the tools, and makes each call in turn."""
    if not isinstance(server, MCPServer):
        raise TypeError(f"build_server must return the server, not {type(server).__name__}")
    with _ungrouped(), _server_log() as records:
        conversation = _conversation(server, requests, records)
        if not _loop_is_running():
            return asyncio.run(conversation)
        with ThreadPoolExecutor(1) as pool:  # A kernel's own loop cannot be entered again.
            return pool.submit(asyncio.run, conversation).result()


def _loop_is_running() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


@contextlib.contextmanager
def _ungrouped() -> Iterator[None]:
    """Raises the original exception, which each of the SDK's tasks has wrapped in a group."""
    try:
        yield
    except BaseExceptionGroup as group:
        cause: BaseException = group
        while isinstance(cause, BaseExceptionGroup):
            cause = cause.exceptions[0]
        raise cause from None


@contextlib.contextmanager
def _server_log() -> Iterator[list[logging.LogRecord]]:
    """Collects the SDK's log instead of printing it. Only that log says why a tool crashed."""
    logger, handler = logging.getLogger("mcp"), logging.handlers.BufferingHandler(10_000)
    propagated, logger.propagate = logger.propagate, False
    logger.addHandler(handler)
    try:
        yield handler.buffer
    finally:
        logger.removeHandler(handler)
        logger.propagate = propagated


async def _conversation(
    server: MCPServer, requests: Sequence[Request], records: list[logging.LogRecord]
) -> Transcript:
    async with Client(server) as client:
        tools = {tool.name: _listing(tool) for tool in (await client.list_tools()).tools}
        responses = [await _send(client, request, records) for request in requests]
        return Transcript(str(client.protocol_version), tools, tuple(responses))


def _listing(tool: Tool) -> Listing:
    hints = tool.annotations.model_dump(exclude_none=True) if tool.annotations else {}
    return Listing(tool.name, tool.description or "", hints, tool.input_schema, tool.output_schema)


async def _send(client: Client, request: Request, records: list[logging.LogRecord]) -> Response:
    if not isinstance(request, Doubled):
        return await _call(client, request, records)
    first, _ = await asyncio.gather(*(_call(client, request, records) for _ in range(2)))
    return first


async def _call(client: Client, request: Request, records: list[logging.LogRecord]) -> Response:
    records.clear()
    try:
        result = await client.call_tool(request.action, request.arguments)
    except (MCPError, RuntimeError) as error:  # RuntimeError: the result broke its own schema.
        return Response(True, "", crash=repr(error))
    text = "\n".join(part.text for part in result.content if isinstance(part, TextContent))
    errors = [record.exc_info[1] for record in records if record.exc_info]
    crash = repr(errors[0].__cause__ or errors[0]) if errors and errors[0] else ""
    return Response(result.is_error, text, result.structured_content, crash)
