class InputError(ValueError):
    """The caller's input cannot be used. The message says why and what to do."""
