"""Where labhand's own log goes. Standard output is kept for results."""

import logging
from pathlib import Path

import structlog


def configure(file: Path | None, quiet: bool = False) -> None:
    handler = logging.FileHandler(file, delay=True) if file else logging.StreamHandler()
    logging.basicConfig(handlers=[handler], format="%(message)s", level=logging.WARNING)
    for package in ("labhand", "cluster_runner"):
        logging.getLogger(package).setLevel(logging.WARNING if quiet else logging.INFO)
    structlog.configure(
        processors=[
            structlog.stdlib.filter_by_level,
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            # Plain tracebacks: the default ones show local variables, which hold keys.
            structlog.dev.ConsoleRenderer(colors=False, exception_formatter=structlog.dev.plain_traceback),
        ],
        logger_factory=structlog.stdlib.LoggerFactory(),
    )
