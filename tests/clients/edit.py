"""A whole edit through the official Python client: edit.py URL TOKEN"""

import asyncio
import sys
from typing import Any

from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared._httpx_utils import create_mcp_http_client


async def edit(url: str, token: str) -> None:
    http = create_mcp_http_client(headers={"Authorization": f"Bearer {token}"})
    async with http, Client(streamable_http_client(url, http_client=http)) as client:
        assert len((await client.list_tools()).tools) == 20

        async def call(tool: str, **arguments: object) -> dict[str, Any]:
            result = await client.call_tool(tool, arguments)
            assert not result.is_error, result.content
            return dict(result.structured_content)

        fps = {"numerator": 25, "denominator": 1}
        session = {
            "sessionId": (await call("project_create", path="python.kdenlive", width=640, height=360, fps=fps))[
                "sessionId"
            ]
        }
        sources = (await call("project_import_media", **session, expectedRevision=0, paths=["still.png"]))["sources"]
        operations = [
            {"type": "insert_clip", "trackId": "V1", "sourceId": sources[0]["sourceId"], "at": 0, "as": "still"},
            {"type": "split_clip", "clipId": "$still", "offset": 50, "as": "rest"},
            {"type": "add_crossfade", "clipId": "$rest", "durationFrames": 10},
        ]
        assert (await call("timeline_apply", **session, expectedRevision=1, operations=operations))["duration"] == 125
        assert (await call("project_revert", **session, expectedRevision=2, toRevision=1))["duration"] == 0
        assert (await client.call_tool("project_info", {"sessionId": "none"})).is_error
        assert (await call("project_save_as", **session, expectedRevision=3, path="python.kdenlive"))["bytes"] > 0
        assert await call("project_close", **session) == {"closed": True}
    print("python: a whole edit works")


asyncio.run(edit(*sys.argv[1:]))
