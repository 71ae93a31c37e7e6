"""One's own account, and an administrator's view of all of them."""

from typing import Any

from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.models import User
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from annotations.accounts import people
from annotations.accounts.addresses import site_url
from annotations.accounts.forms import AccountForm, PasswordForm, TokenForm
from annotations.accounts.models import AuditEvent
from annotations.accounts.tokens import create_token, revoke_token
from annotations.pages import errors_on, page_of


@never_cache
def account(request: Any) -> HttpResponse:
    form, secret = TokenForm(request.POST or None), ""
    if form.is_valid():
        _, secret = create_token(request.user, form.cleaned_data["name"], user=request.user)
        form = TokenForm()
    context = {
        "form": form,
        "secret": secret,
        "site_url": site_url(request),
        "tokens": request.user.tokens.all(),
        "memberships": request.user.memberships.select_related("collection").order_by("collection"),
    }
    return render(request, "annotations/accounts/account.html", context)


@require_POST
def token_revoke(request: Any, pk: int) -> HttpResponse:
    token = get_object_or_404(request.user.tokens, pk=pk)
    revoke_token(token, user=request.user)
    messages.success(request, f"The token {token.name} no longer works.")
    return redirect("account")


def password(request: Any) -> HttpResponse:
    form = PasswordForm(request.POST or None)
    if form.is_valid():
        with errors_on(form):
            people.change_password(request.user, form.cleaned_data["old"], form.cleaned_data["new"])
            update_session_auth_hash(request, request.user)
            messages.success(request, "Your password is changed, and you are signed out elsewhere.")
            return redirect("account")
    return render(request, "annotations/accounts/password.html", {"form": form})


@never_cache
def accounts(request: Any) -> HttpResponse:
    people.require_administrator(request.user)
    form = AccountForm(request.POST or None)
    if form.is_valid():
        with errors_on(form):
            name, superuser = form.cleaned_data["username"], form.cleaned_data["is_administrator"]
            added, secret = people.create_account(name, superuser=superuser, user=request.user)
            return _accounts_page(request, AccountForm(), added=added, password=secret)
    return _accounts_page(request, form)


@never_cache
@require_POST
def account_change(request: Any, pk: int) -> HttpResponse:
    people.require_administrator(request.user)
    changed = get_object_or_404(User, pk=pk)
    if "reset" in request.POST:
        secret = people.reset_password(changed, user=request.user)
        return _accounts_page(request, AccountForm(), added=changed, password=secret)
    people.set_active(changed, "disable" not in request.POST, user=request.user)
    return redirect("accounts")


def _accounts_page(request: Any, form: AccountForm, **context: Any) -> HttpResponse:
    rows = User.objects.annotate(collections=Count("memberships")).order_by("username")
    context |= {"form": form, "page": page_of(request, rows)}
    return render(request, "annotations/accounts/accounts.html", context)


def whole_audit_trail(request: Any) -> HttpResponse:
    people.require_administrator(request.user)
    page = page_of(request, AuditEvent.objects.all())
    return render(request, "annotations/accounts/audit.html", {"page": page})
