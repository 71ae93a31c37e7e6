import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotations.studies.models import Study
from tests.annotations.studies.working import Rater, make_study
from tests.factories import make_collection, make_judgments

TABS = ["", "annotators/", "recruiting/", "disagreements/", "remarks/", "settings/"]
ROUTES = ["", "annotators/", "disagreements/", "design/", "preview/", "payments/"]
NO_ENTRIES = {f"{p}-{n}_FORMS": 0 for p in ("own", "known") for n in ("TOTAL", "INITIAL")}


def worked(collection, name="first", raters=2):
    study = make_study(collection, name, raters=raters, checks=0.5, repeats=0.5)
    for number in range(raters):
        rater = Rater(study)
        page = rater.next()
        rater.put(page, {"item": page["items"][0]["id"], "comment": "<b>Odd</b>"})
        rater.work(lambda item, number=number: 1 + (len(item["text"]) + 2 * number) % 5)
    return study


def test_the_overview_leads_with_progress_and_the_means(collection, owner_client):
    worked(collection)
    reply = owner_client.get("/studies/first/")
    assert reply.context["progress"].done == 6
    assert {each.system for each in reply.context["results"].systems} == {"alpha", "beta", "gamma"}
    assert b"<svg" in reply.content


def test_pages_open_for_members_alone_whatever_the_study(collection, owner_client, outsider):
    studies = [worked(collection), make_study(collection, "new"), make_judgments(collection)]
    urls = [f"/studies/{study}/{tab}" for study in studies for tab in TABS]
    urls += [f"/api/v1/studies/first/{route}" for route in ROUTES]
    urls += [f"/collections/news/studies/{page}" for page in ("", "new/", "yaml/?like=first")]
    replies = [owner_client.get(url) for url in urls]
    assert {reply.status_code for reply in replies} == {200}
    assert not any(b"<b>Odd" in reply.content for reply in replies)

    owner_client.force_login(outsider)
    assert {owner_client.get(url).status_code for url in urls} == {404}
    assert b"first/" not in owner_client.get("/studies/").content


def test_pages_take_as_many_queries_for_a_larger_study(collection, owner, owner_client):
    larger = make_collection("larger", topics=5)
    larger.memberships.create(user=owner, role="owner")

    def queries(study):
        with CaptureQueriesContext(connection) as made:
            for tab in TABS:
                owner_client.get(f"/studies/{study}/{tab}")
            for rows in ("judgments", "remarks"):
                owner_client.get(f"/api/v1/{rows}/?study={study}")
        return len(made)

    assert queries(worked(collection)) == queries(worked(larger, "second", raters=4))


def test_a_preview_stores_nothing_and_a_refusal_keeps_what_was_typed(collection, owner_client):
    form = {"name": "first", "kind": "likert", "raters": 2, "criteria": "focus", **NO_ENTRIES}
    reply = owner_client.post("/collections/news/studies/new/", form | {"preview": ""})
    assert len(reply.context["preview"]["pages"][0]["items"]) == 3

    reply = owner_client.post("/collections/news/studies/new/", form | {"topics": "t1, t7"})
    assert b"no topic named" in reply.content
    assert b't1, t7"' in reply.content
    assert not Study.objects.exists()


def test_the_example_yaml_makes_a_draft(collection, owner_client):
    url = "/collections/news/studies/yaml/"
    example = owner_client.get(url).context["form"].initial["design"]
    owner_client.post(url, {"design": example, "draft": ""})
    study = Study.objects.get()
    assert (study.state, study.asked[1].points["3"]) == ("draft", "Easy")


def test_a_researcher_runs_a_study_from_its_pages(collection, owner_client):
    study = worked(collection)
    name = study.participants.first().annotator.name

    def post(tab, **fields):
        return owner_client.post(f"/studies/first/{tab}", fields, follow=True)

    summary = post("disagreements/").context["rows"][0].candidates[0].summary
    post("disagreements/", criterion="overall", summary=summary.pk, value=3, note="Fair")
    assert study.adjudications.get().value == 3
    post("annotators/", annotator=name, action="exclude", reason="Fast")
    assert study.judgments.counted().count() == 9
    token = post("recruiting/", count=1).context["links"][0].token
    assert b"#join=sl_" in post("recruiting/", action="link").content
    post("settings/", raters=3, cap=1, **NO_ENTRIES)
    post("", state="paused")
    assert Rater(study, token).next() is None
    post("", state="open")
    assert Rater(study, token).next()["topic"]["documents"]
    assert Study.objects.values_list("raters", "options__cap").get() == (3, 1)
    assert b"Close it instead" in post("", delete="").content


def test_a_researcher_runs_a_study_through_the_api(collection, api):
    def send(method, path, **body):
        reply = getattr(api, method)(f"/api/v1/studies/{path}", body, format="json")
        assert reply.status_code < 300, reply.content
        return reply.json() if reply.content else None

    design = "criteria: [overall]\nraters: 2\ndraft: true"
    send(
        "post", "", name="first", collection="news", yaml=design, options={"cap": 1}, topics=["t1"]
    )
    assert send("patch", "first/", state="open")["options"]["cap"] == 1
    made = send("post", "first/invites/", count=2)["annotators"]
    for each, value in zip(made, (1, 5), strict=True):
        Rater(Study.objects.get(), each["token"]).work(value)

    assert send("get", "", state="open")["results"][0]["progress"]["full"]
    assert send("get", "first/annotators/", doubtful="true")["count"] == 2
    summary = send("get", "first/disagreements/")["results"][0]["candidates"][0]["summary"]
    send("post", "first/disagreements/", criterion="overall", summary=summary, value=2)
    assert send("get", "first/disagreements/", settled="true")["results"][0]["ruling"]["value"] == 2
    send("post", "first/annotators/", annotator=made[0]["name"], action="exclude")
    assert send("get", "first/")["progress"]["done"] == 1
    assert send("post", "first/open-link/", codes={"full": "F1"})["codes"]["full"] == "F1"


@pytest.mark.parametrize(
    "fault",
    [{"criteria": [7]}, {"criteria": [{"points": 3}]}, {"options": {"known": 3}}, {"name": "a/b"}],
)
def test_the_api_refuses_a_bad_design_with_a_reason(collection, api, fault):
    design = {"name": "first", "collection": "news", "criteria": ["overall"]}
    reply = api.post("/api/v1/studies/", design | fault, format="json")
    assert reply.status_code == 400
    assert reply.json()["detail"]
