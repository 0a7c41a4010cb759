"""Where labhand's own log goes. Standard output is kept for results."""

import logging
from pathlib import Path

import structlog
from structlog.processors import JSONRenderer, TimeStamper, format_exc_info
from structlog.stdlib import ProcessorFormatter
from structlog.typing import Processor


def configure(file: Path | None, quiet: bool = False, as_json: bool = False) -> None:
    """What libraries log, and Python's warnings, take the same form."""
    stamps: list[Processor] = [structlog.stdlib.add_log_level, TimeStamper(fmt="iso")]
    stamps.append(format_exc_info)  # plain tracebacks: the default ones show local variables, which hold keys
    renderer = JSONRenderer(default=str, ensure_ascii=False) if as_json else structlog.dev.ConsoleRenderer(colors=False)
    handler = logging.FileHandler(file, delay=True) if file else logging.StreamHandler()
    handler.setFormatter(ProcessorFormatter(processor=renderer, foreign_pre_chain=stamps))
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    logging.captureWarnings(True)
    logging.raiseExceptions = False  # a log on a full disk cannot take the complaint either
    for package in ("labhand", "cluster_runner"):
        logging.getLogger(package).setLevel(logging.WARNING if quiet else logging.INFO)
    structlog.configure(
        processors=[structlog.stdlib.filter_by_level, *stamps, ProcessorFormatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
    )
