from tests.mcp.support import live_portal  # noqa: F401
