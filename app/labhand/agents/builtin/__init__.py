"""The built-in agent: a model, a sandboxed shell, and the tools of the MCP server."""
