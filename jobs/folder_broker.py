"""A Celery broker that needs no server: a folder for each queue, a file for each message.

kombu's own filesystem transport writes messages and its routing table in place, so a reader can
meet half a file, and a kill at the wrong moment leaves one for good. Here a file appears whole.
"""

import json
import time
import uuid
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.transport import virtual


def broker_settings(folder: Path) -> dict[str, Any]:
    return {
        "broker_url": "localhost",
        "broker_transport": "jobs.folder_broker:Transport",
        "broker_transport_options": {"folder": str(folder)},
    }


class Channel(virtual.Channel):
    def _folder(self, queue: str) -> Path:
        return Path(self.connection.client.transport_options["folder"], queue)

    def _put(self, queue: str, message: dict[str, Any], **options: Any) -> None:
        self._folder(queue).mkdir(parents=True, exist_ok=True)
        draft = self._folder(queue) / f"{time.time_ns()}-{uuid.uuid4().hex}.draft"
        try:
            draft.write_text(json.dumps(message))
            draft.rename(draft.with_suffix(".json"))
        finally:
            draft.unlink(missing_ok=True)

    def _get(self, queue: str, timeout: float | None = None) -> dict[str, Any]:
        for path in sorted(self._folder(queue).glob("*.json")):
            # Whoever removes a file has the message. A power cut can leave one empty.
            with suppress(FileNotFoundError, ValueError):
                content = path.read_bytes()
                path.unlink()
                return json.loads(content)
        raise Empty


class Transport(virtual.Transport):
    Channel = Channel
    polling_interval = 0.1
    driver_type = driver_name = "folder"
