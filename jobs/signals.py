from django.dispatch import Signal

# Sent about every ten seconds by each running worker, for work that a crash may have left
# unlaunched. Receivers must be quick, since the worker's heartbeat waits for them.
tick = Signal()
