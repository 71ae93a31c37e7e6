from typing import Any

from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView

from annotations.accounts.limits import client_address, count_attempt, forgive_attempt

FAILURES_PER_NAME = 10
FAILURES_PER_ADDRESS = 300
WINDOW_SECONDS = 600


class SignInForm(AuthenticationForm):
    def clean(self) -> dict[str, Any]:
        """One person's wrong guesses lock that name at that address, and nobody beside them."""
        assert self.request is not None
        place = f"sign-in {client_address(self.request)}"
        person = f"{place} {self.cleaned_data.get('username', '').casefold()}"
        # Counted beforehand, so that guesses sent all at once cannot outrun the limit.
        count_attempt(person, limit=FAILURES_PER_NAME, seconds=WINDOW_SECONDS)
        count_attempt(place, limit=FAILURES_PER_ADDRESS, seconds=WINDOW_SECONDS)
        cleaned = super().clean()
        if self.get_user() is not None:
            forgive_attempt(person)
            forgive_attempt(place)
        return cleaned


class SignIn(LoginView):
    form_class = SignInForm
    template_name = "annotations/accounts/sign_in.html"

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(**context, has_accounts=User.objects.exists())
