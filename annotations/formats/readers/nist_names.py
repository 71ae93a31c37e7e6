"""How NIST writes topics and systems in file names and tables."""

import re

# D0601A is topic D0601, chosen by assessor A. D0703A-B is step B of the update topic D0703.
_TOPIC = re.compile(r"(D\d{3,5})[A-Z]?(-[A-Z])?", re.IGNORECASE)


def is_topic(text: str) -> bool:
    return bool(_TOPIC.fullmatch(text))


def topic_name(text: str) -> str:
    match = _TOPIC.fullmatch(text)
    return (match[1] + (match[2] or "")).upper() if match else text


def system_name(text: str) -> str:
    match = re.fullmatch(r"0*([0-9]{1,9})(\.0)?", text)
    return match[1] if match else text


def is_human(system: str) -> bool:
    return len(system) == 1 and system.isalpha()
