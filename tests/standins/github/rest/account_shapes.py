"""The JSON of users, the App and repositories, in API version 2026-03-10."""

from ..access import ROLES, ROLES_BY_PERMISSION
from ..names import WEB_URL, node_id, timestamp

# GitHub always sends these links. They are here for their presence, and most lead nowhere.
USER_LINKS = "avatar events followers following gists organizations received_events repos starred subscriptions"
REPOSITORY_LINKS = """
    archive assignees blobs branches collaborators comments commits compare contents contributors deployments
    downloads events forks git_commits git_refs git_tags hooks issue_comment issue_events issues keys labels languages
    merges milestones notifications pulls releases stargazers statuses subscribers subscription tags teams trees
"""


def identity(thing):
    return {"id": thing.id, "node_id": node_id(thing)}


def links(url, names):
    return {"url": url} | {f"{name}_url": f"{url}/{name}" for name in names.split()}


def unchanged_since(seconds):
    return dict.fromkeys(["created_at", "updated_at"], timestamp(seconds))


def user(world, login):
    account = world.account(login)
    name = account.login.replace("[bot]", "%5Bbot%5D")
    return {
        **identity(account),
        **links(f"{world.url}/users/{name}", USER_LINKS),
        "login": account.login,
        "type": account.type,
        "html_url": f"{WEB_URL}/{name}",
        "gravatar_id": "",
        "site_admin": False,
    }


def profile(world, login):
    return {
        **user(world, login),
        **unchanged_since(world.created_at),
        **dict.fromkeys(["name", "company", "blog", "location", "email", "hireable", "bio"]),
        **dict.fromkeys(["public_repos", "public_gists", "followers", "following"], 0),
    }


def organization(world, login):
    return {
        **identity(account := world.account(login)),
        **links(f"{world.url}/orgs/{account.login}", "avatar events hooks issues members public_members repos"),
        **unchanged_since(world.created_at),
        **dict.fromkeys(["description", "archived_at"]),
        **dict.fromkeys(["has_organization_projects", "has_repository_projects"], False),
        **dict.fromkeys(["public_repos", "public_gists", "followers", "following"], 0),
        "login": account.login,
        "type": account.type,
        "html_url": f"{WEB_URL}/{account.login}",
    }


def app(world):
    return {
        **identity(world.app),
        **unchanged_since(world.created_at),
        **dict.fromkeys(["html_url", "external_url"], f"{WEB_URL}/apps/{world.app.slug}"),
        "slug": world.app.slug,
        "name": world.app.manifest.get("name", world.app.slug),
        "client_id": world.app.client_id,
        "description": None,
        "owner": user(
            world, world.app.owner or next((each.owner for each in world.app.installations.values()), world.app.bot)
        ),
        "permissions": world.app.permissions,
        "events": world.app.manifest.get("default_events", []),
    }


def installation(world, installation):
    account = user(world, installation.owner)
    return {
        **unchanged_since(world.created_at),
        **dict.fromkeys(["single_file_name", "suspended_by", "suspended_at"]),
        "id": installation.id,
        "account": account,
        "target_id": account["id"],
        "target_type": account["type"],
        "app_id": world.app.id,
        "app_slug": world.app.slug,
        "repository_selection": installation.selection,
        "permissions": world.app.permissions,
        "events": world.app.manifest.get("default_events", []),
        "access_tokens_url": f"{world.url}/app/installations/{installation.id}/access_tokens",
        "repositories_url": f"{world.url}/installation/repositories",
        "html_url": f"{WEB_URL}/settings/installations/{installation.id}",
    }


def permissions(role):
    return {name: ROLES.index(role) >= ROLES.index(needed) for name, needed in ROLES_BY_PERMISSION.items()}


def repository_url(repo):
    return f"{repo.world.url}/repos/{repo.full_name}"


def repository(repo):
    still_open = sum(thread.state == "open" for thread in repo.threads.values())
    return {
        **identity(repo),
        **links(repository_url(repo), REPOSITORY_LINKS),
        **unchanged_since(repo.created_at),
        **dict.fromkeys(["clone_url", "git_url", "ssh_url", "svn_url"], repo.clone_url),
        **dict.fromkeys(["homepage", "language", "license", "mirror_url"]),
        **dict.fromkeys(["forks", "forks_count", "size", "stargazers_count", "watchers", "watchers_count"], 0),
        **dict.fromkeys(["archived", "disabled", "fork", "allow_rebase_merge"], False),
        **dict.fromkeys(["has_discussions", "has_pages", "has_projects", "has_wiki"], False),
        **dict.fromkeys(["open_issues", "open_issues_count"], still_open),
        "name": repo.name,
        "description": repo.description,
        "full_name": repo.full_name,
        "owner": user(repo.world, repo.owner),
        "private": repo.private,
        "visibility": "private" if repo.private else "public",
        "default_branch": repo.default_branch,
        "has_issues": True,
        "topics": [],
        "html_url": f"{WEB_URL}/{repo.full_name}",
        "pushed_at": timestamp(repo.pushed_at),
    }
