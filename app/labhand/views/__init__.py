"""A campaign's state as JSON, Markdown, SVG and HTML. Every sentence that labhand posts is in `templates/`."""
