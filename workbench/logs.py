import logging

from annotations.accounts.secrets import redact_secrets


class RedactingFormatter(logging.Formatter):
    """Hides tokens and invite secrets, in tracebacks too."""

    def format(self, record: logging.LogRecord) -> str:
        line = f"{self.formatTime(record)} {record.levelname} {super().format(record)}"
        return redact_secrets(line)
