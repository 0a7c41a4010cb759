"""The fields of Query and Mutation, under GraphQL's names."""

from .. import access, labels, reviews
from ..messages import Refusal
from ..names import node_id
from ..threads import open_issue
from . import nodes


class Roots:
    def __init__(self, world, actor):
        self.world, self.actor = world, actor

    def viewer(self, _):
        return nodes.account(self.world, self.actor.login) | {"login": self.actor.login}

    def repository(self, _, owner, name):
        repo = self.world.repository(f"{owner}/{name}")
        if not repo or not access.sees(self.actor, repo):
            raise Refusal(404, f"Could not resolve to a Repository with the name '{owner}/{name}'.")
        return nodes.repository(repo, self.actor)

    def node(self, _, id):
        return nodes.any_post(self.find(id, "Issue", "Pull", "Comment", "Review", "ReviewComment"), self.actor)

    def createIssue(self, _, input):
        repo, names = self.find(input["repositoryId"], "Repository"), self.label_names(input)
        issue = open_issue(repo, self.actor, input["title"], input.get("body"))
        if access.may_write(self.actor, repo, "issues"):
            labels.replace(issue, self.actor, names)
        return {"issue": nodes.thread(issue, self.actor)}

    def updateIssue(self, _, input):
        issue, names = self.find(input["id"], "Issue"), self.label_names(input)
        issue.edit(self.actor, title=input.get("title"), body=input.get("body"))
        if input.get("labelIds") is not None and access.may_write(self.actor, issue.repo, "issues"):
            labels.replace(issue, self.actor, names)
        return {"issue": nodes.thread(issue, self.actor)}

    def closeIssue(self, _, input):
        issue = self.find(input["issueId"], "Issue")
        issue.edit(self.actor, state="closed", state_reason=(input.get("stateReason") or "").lower())
        return {"issue": nodes.thread(issue, self.actor)}

    def reopenIssue(self, _, input):
        issue = self.find(input["issueId"], "Issue")
        issue.edit(self.actor, state="open")
        return {"issue": nodes.thread(issue, self.actor)}

    def pinIssue(self, _, input):
        issue = self.find(input["issueId"], "Issue")
        issue.pin(self.actor)
        return {"issue": nodes.thread(issue, self.actor)}

    def unpinIssue(self, _, input):
        issue = self.find(input["issueId"], "Issue")
        access.require_write(self.actor, issue.repo, "issues")
        issue.unpin()
        return {"issue": nodes.thread(issue, self.actor)}

    def addComment(self, _, input):
        comment = self.find(input["subjectId"], "Issue", "Pull").comment(self.actor, input["body"])
        return {"commentEdge": {"node": nodes.post(comment, self.actor)}}

    def addLabelsToLabelable(self, _, input):
        labels.add(self.find(input["labelableId"], "Issue", "Pull"), self.actor, self.label_names(input))
        return {}

    def removeLabelsFromLabelable(self, _, input):
        issue, unwanted = self.find(input["labelableId"], "Issue", "Pull"), self.label_names(input)
        labels.replace(issue, self.actor, [name for name in issue.labels if name not in unwanted])
        return {}

    def markPullRequestReadyForReview(self, _, input):
        pull = self.find(input["pullRequestId"], "Pull")
        pull.mark_ready(self.actor)
        return {"pullRequest": nodes.thread(pull, self.actor)}

    def addPullRequestReview(self, _, input):
        pull = self.find(input["pullRequestId"], "Pull")
        reviews.submit(pull, self.actor, input.get("event") or "COMMENT", input.get("body"))
        return {}

    def label_names(self, input):
        return [self.find(id, "Label").name for id in input.get("labelIds") or []]

    def find(self, id, *kinds):
        for repo in self.world.repositories.values():
            said = [
                *repo.comments,
                *repo.review_comments,
                *(each for pull in repo.pulls.values() for each in pull.reviews),
            ]
            for thing in (repo, *repo.threads.values(), *repo.labels.values(), *said):
                if node_id(thing) == id and type(thing).__name__ in kinds and access.sees(self.actor, repo):
                    return thing
        raise Refusal(404, f"Could not resolve to a node with the global id of '{id}'.")
