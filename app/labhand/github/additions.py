"""Opens a pull request that adds some text files, once, however often it is asked to."""

from collections.abc import Mapping

from labhand.github.identity import Repository
from labhand.github.pulls import Pull, Pulls


async def once(repository: Repository, branch: str, files: Mapping[str, str], title: str, body: str) -> Pull:
    """`[skip ci]` keeps the repository's CI from running them before a person has looked."""
    api, git, pulls = repository.api, f"{repository.path}/git", Pulls(repository)
    if found := await pulls.find(branch):
        return found
    if not await api.find(f"{git}/ref/heads/{branch}"):
        parent = (await api.get(f"{git}/ref/heads/{repository.default_branch}"))["object"]["sha"]
        base = (await api.get(f"{git}/commits/{parent}"))["tree"]["sha"]
        added = [{"path": path, "mode": "100644", "type": "blob", "content": text} for path, text in files.items()]
        tree = await api.write("POST", f"{git}/trees", {"base_tree": base, "tree": added})
        commit = {"message": f"{title}\n\n[skip ci]\n", "tree": tree["sha"], "parents": [parent]}
        made = await api.write("POST", f"{git}/commits", commit)
        await api.write("POST", f"{git}/refs", {"ref": f"refs/heads/{branch}", "sha": made["sha"]})
    return await pulls.open(title, branch, repository.default_branch, body)
