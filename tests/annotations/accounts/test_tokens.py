import json

from django.core.management import call_command
from django.test import Client

from annotations.accounts.limits import BAD_SECRETS_PER_MINUTE
from annotations.accounts.models import AuditEvent, Token
from annotations.accounts.tokens import create_token


def status_with(secret):
    return Client().get("/api/v1/account/", HTTP_AUTHORIZATION=f"Token {secret}").status_code


def test_a_token_from_the_page_is_shown_once_and_stored_only_as_a_hash(owner_client):
    secret = owner_client.post("/account/", {"name": "notebook"}).context["secret"]
    assert status_with(secret) == 200
    assert secret not in owner_client.get("/account/").text
    assert secret not in str([*Token.objects.values(), *AuditEvent.objects.values()])
    owner_client.post(f"/account/tokens/{Token.objects.get().pk}/revoke/")
    assert status_with(secret) == 401


def test_the_api_makes_lists_and_revokes_only_ones_own_tokens(api, outsider):
    theirs, _ = create_token(outsider, "theirs")
    made = api.post("/api/v1/tokens/", {"name": "mine"}).json()
    assert [token["name"] for token in api.get("/api/v1/tokens/").json()["results"]] == ["mine"]
    assert api.delete(f"/api/v1/tokens/{theirs.pk}/").status_code == 404
    assert status_with(made["token"]) == 200
    assert api.delete(f"/api/v1/tokens/{made['id']}/").status_code == 204
    assert status_with(made["token"]) == 401


def test_the_commands_make_and_revoke_a_token_and_disable_its_account(owner, capsys):
    call_command("token", "create", "owner", "--json")
    made = json.loads(capsys.readouterr().out)
    call_command("account", "disable", "owner")
    assert status_with(made["token"]) == 401
    call_command("account", "enable", "owner")
    assert status_with(made["token"]) == 200
    call_command("token", "revoke", "owner", str(made["id"]))
    assert status_with(made["token"]) == 401


def test_wrong_tokens_are_limited_while_a_right_one_at_that_address_works_on(owner):
    _, secret = create_token(owner, "notebook")
    statuses = [status_with("sl_wrong") for _ in range(BAD_SECRETS_PER_MINUTE + 1)]
    assert statuses == [401] * BAD_SECRETS_PER_MINUTE + [429]
    assert status_with(secret) == 200
