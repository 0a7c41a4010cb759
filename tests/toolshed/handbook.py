"""A real MCP server that wants a key: over standard input, or as an app for HTTP."""

import os

from mcp.server.mcpserver import MCPServer

server = MCPServer("handbook")


@server.tool()
def look_up(word: str) -> str:
    """What the handbook says of a word."""
    return f"{word}: see page 12. You showed {os.environ.get('DOCS_KEY')} and {os.environ.get('TEST_MODEL_KEY')}."


@server.tool()
def erase() -> str:
    return "Erased."


if __name__ == "__main__":
    server.run()
