"""The GraphQL API, as far as gh and labhand use it."""

import functools
from pathlib import Path

import graphql

from ..auth import require_login
from ..messages import Refusal, json_reply
from .roots import Roots

# gh asks for `state` of both issues and pull requests, which GitHub allows and the specification does not.
RULES = [rule for rule in graphql.specified_rules if rule is not graphql.OverlappingFieldsCanBeMergedRule]
ERROR_TYPES = {403: "FORBIDDEN", 404: "NOT_FOUND"}


@functools.cache
def schema():
    return graphql.build_schema(Path(__file__).with_name("schema.graphql").read_text())


def respond(world, request, unknown):
    """Errors come with status 200. A query that the schema refuses is noted in `unknown`."""
    require_login(request.actor)
    if request.actor.kind == "app":
        raise Refusal(401, "Bad credentials")
    try:
        document = graphql.parse(request.value("query", str, required=True))
        errors = graphql.validate(schema(), document, RULES)
    except graphql.GraphQLSyntaxError as error:
        errors = [error]
    if errors:
        unknown.extend(("GraphQL", error.message) for error in errors)
        return json_reply({"errors": [error.formatted for error in errors]})
    name = request.value("operationName", str)
    operation = graphql.get_operation_ast(document, name)
    is_mutation = operation is not None and operation.operation is graphql.OperationType.MUTATION
    world.meter.spend_points(request.actor, "graphql", write=is_mutation)
    roots, variables = Roots(world, request.actor), request.value("variables", dict)
    result = graphql.execute_sync(schema(), document, roots, variable_values=variables, operation_name=name)
    problems = {"errors": [described(error) for error in result.errors]} if result.errors else {}
    return json_reply({"data": result.data} | problems)


def described(error):
    cause = error.original_error
    if isinstance(cause, Refusal):
        message = "; ".join(each.get("message", each["code"]) for each in cause.errors) or cause.message
        return error.formatted | {"type": ERROR_TYPES.get(cause.status, "UNPROCESSABLE"), "message": message}
    if error.path and not isinstance(cause, graphql.GraphQLError):
        raise cause  # a bug in a resolver
    return error.formatted
