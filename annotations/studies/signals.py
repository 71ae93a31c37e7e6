from django.dispatch import Signal

# Sent with `study`, after the commit that gave its last page its last rater.
study_filled = Signal()
