"""Renaming a repository, and deleting or transferring an issue."""


def rename(repo, full_name, login):
    world, changes = repo.world, {"repository": {"name": {"from": repo.name}}}
    assert full_name.lower() not in world.repositories, f"{full_name} exists"
    world.former_names[repo.full_name.lower()] = world.repositories.pop(repo.full_name.lower())
    world.repositories[full_name.lower()] = repo
    repo.full_name = full_name
    repo.owner, repo.name = full_name.split("/")
    world.add_account(repo.owner, "Organization")
    repo.installed = repo.installed and world.app.installation_on(repo.owner) is not None
    world.announce(repo, "repository", login, action="renamed", changes=changes)


def delete_issue(issue, login):
    issue.unpin()
    del issue.repo.threads[issue.number]
    issue.repo.departed[issue.number] = None
    issue.announce("deleted", login)


def transfer_issue(issue, other, login):
    """It gets a new id and number, and keeps the labels that the other repository has too."""
    issue.unpin()
    issue.announce("transferred", login)
    issue.repo.departed[issue.number] = issue.repo.threads.pop(issue.number)
    issue.id, issue.number = next(other.world.ids), other.next_number()
    issue.labels = [other.labels[name.lower()].name for name in issue.labels if name.lower() in other.labels]
    for post in (issue, *issue.comments):
        post.repo = other
    other.threads[issue.number] = issue
    issue.touch()
    issue.announce("opened", login)
