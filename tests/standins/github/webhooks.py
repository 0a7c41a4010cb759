"""Signs the App's webhooks and sends them in order, from a thread of their own. Like GitHub, it never retries."""

import hmac
import json
import queue
import threading
import uuid
from typing import NamedTuple
from urllib.parse import urlsplit

import httpx

from .rest.payloads import payload

PATIENCE_SECONDS = 10


class Delivery(NamedTuple):
    guid: str
    event: str
    action: str | None
    payload: dict
    status: int | None = None  # None if it was dropped, or nobody answered


class Webhooks:
    def __init__(self):
        self.url = self.secret = None
        self.drop = False
        self.repeat = 1  # how many times each is sent, under the same GUID
        self.log = []
        self.waiting = queue.Queue()
        self.sender = threading.Thread(target=self.send_all, daemon=True)

    def start(self, url, secret):
        assert urlsplit(url).hostname in ("127.0.0.1", "localhost"), "webhooks stay on loopback"
        self.url, self.secret = url, secret
        if not self.sender.is_alive():
            self.sender.start()

    def stop(self):
        if self.sender.is_alive():
            self.url = None
            self.waiting.put(None)
            self.sender.join()

    def flush(self):
        """Waits until everything so far is in the log."""
        self.waiting.join()

    def enqueue(self, repo, event, login, subjects):
        data = payload(repo, login, subjects)
        delivery = Delivery(str(uuid.uuid4()), event, data.get("action"), data)
        if self.drop:
            self.log.append(delivery)
        else:
            for _ in range(self.repeat):
                self.waiting.put(delivery)

    def send_all(self):
        with httpx.Client(timeout=PATIENCE_SECONDS, trust_env=False, verify=False) as client:
            while delivery := self.waiting.get():
                if url := self.url:
                    self.log.append(delivery._replace(status=self.send(client, url, delivery)))
                self.waiting.task_done()

    def send(self, client, url, delivery):
        body = json.dumps(delivery.payload).encode()
        headers = {
            "Content-Type": "application/json",
            "User-Agent": "GitHub-Hookshot/stand-in",
            "X-GitHub-Delivery": delivery.guid,
            "X-GitHub-Event": delivery.event,
            "X-Hub-Signature-256": "sha256=" + hmac.new(self.secret.encode(), body, "sha256").hexdigest(),
        }
        try:
            return client.post(url, content=body, headers=headers).status_code
        except httpx.TransportError:
            return None
