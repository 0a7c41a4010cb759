from .clients import REPO, numbers


def test_lists_come_newest_first_in_linked_pages_of_at_most_100(hub, ada):
    hub.limits.content_per_minute = 1000
    for _ in range(101):
        ada.post(f"{REPO}/issues", json={"title": "One more"})

    first = ada.get(f"{REPO}/issues?per_page=500")
    second = ada.get(first.links["next"]["url"])

    assert (numbers(first), numbers(second)) == (list(range(101, 1, -1)), [1])
    assert "next" not in second.links
    assert len(ada.get(f"{REPO}/issues").json()) == 30


def test_filters_by_state_and_by_all_the_labels_named(ada):
    for labels in (["a"], ["a", "b"], ["a", "b"]):
        ada.post(f"{REPO}/issues", json={"title": "Labelled", "labels": labels})
    ada.patch(f"{REPO}/issues/3", json={"state": "closed"})

    assert numbers(ada.get(f"{REPO}/issues")) == [2, 1]
    assert numbers(ada.get(f"{REPO}/issues?state=all&labels=A,b&direction=asc")) == [2, 3]
    assert ada.get(f"{REPO}/issues?state=any").status_code == 422


def test_a_comment_bumps_its_issue_and_since_includes_its_own_second(hub, ada, issue):
    ada.post(f"{REPO}/issues", json={"title": "Newer"})
    ada.post(f"{REPO}/issues/2/comments", json={"body": "Early"})
    hub.advance(100)
    since = {"since": ada.post(f"{REPO}/issues/1/comments", json={"body": "Late"}).json()["created_at"]}

    assert numbers(ada.get(f"{REPO}/issues?sort=updated")) == [1, 2]
    assert numbers(ada.get(f"{REPO}/issues", params=since)) == [1]
    assert [each["body"] for each in ada.get(f"{REPO}/issues/comments", params=since).json()] == ["Late"]
    assert ada.get(f"{REPO}/issues/2/comments", params=since).json() == []


def test_a_repositorys_comments_heed_direction_only_with_sort(ada, issue):
    for body in "ab":
        ada.post(f"{REPO}/issues/1/comments", json={"body": body})

    assert ada.get(f"{REPO}/issues/comments?direction=desc").json()[0]["body"] == "a"
    assert ada.get(f"{REPO}/issues/comments?direction=desc&sort=updated").json()[0]["body"] == "b"


def test_reacting_twice_leaves_one_reaction(ada, bot, issue):
    url = ada.post(f"{REPO}/issues/1/comments", json={"body": "Try less"}).json()["reactions"]["url"]

    statuses = [bot.post(url, json={"content": content}).status_code for content in ("eyes", "eyes", "shrug")]

    assert statuses == [201, 200, 422]
    assert issue.comments[0].reactions == [("labhand[bot]", "eyes")]


def test_labels_are_made_once_and_added_and_removed_singly(bot, issue):
    assert bot.post(f"{REPO}/labels", json={"name": "labhand"}).status_code == 201
    assert bot.post(f"{REPO}/labels", json={"name": "LabHand"}).json()["errors"][0]["code"] == "already_exists"
    bot.post(f"{REPO}/issues/1/labels", json={"labels": ["LABHAND", "labhand:in review"]})
    assert issue.labels == ["labhand", "labhand:in review"]

    removals = [bot.delete(f"{REPO}/issues/1/labels/labhand%3Ain%20review").status_code for _ in range(2)]
    assert (removals, issue.labels) == ([200, 404], ["labhand"])

    bot.patch(f"{REPO}/issues/1", json={"labels": ["other"]})
    assert issue.labels == ["other"]


def test_graphql_tells_who_last_edited_the_body(repo, hub, bot, issue):
    def read():
        fields = "body lastEditedAt author{login} editor{login}"
        query = 'query($n: Int!){ repository(owner: "lab", name: "digits"){ issue(number: $n){ ' + fields + " } } }"
        return bot.post("/graphql", json={"query": query, "variables": {"n": 1}}).json()

    bot.patch(f"{REPO}/issues/1", json={"title": "A new title is not an edit"})
    unedited = {"body": "A brief", "lastEditedAt": None, "author": {"login": "ada"}, "editor": None}
    assert read()["data"]["repository"]["issue"] == unedited

    when = bot.patch(f"{REPO}/issues/1", json={"body": "Mine"}).json()["updated_at"]
    edited = unedited | {"body": "Mine", "lastEditedAt": when, "editor": {"login": "labhand"}}
    assert read()["data"]["repository"]["issue"] == edited

    del repo.threads[1]
    assert read()["errors"][0]["type"] == "NOT_FOUND"
