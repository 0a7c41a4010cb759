"""The secrets and variables of Actions. A secret is kept decrypted, for tests to read."""

import base64
import functools
import re

from nacl.exceptions import CryptoError
from nacl.public import PrivateKey, SealedBox

from .. import access
from ..messages import Refusal, Reply, json_reply, not_found
from .account_shapes import unchanged_since
from .git_data import decoded
from .listing import page
from .routing import route

NAME = re.compile(r"(?!GITHUB_)[A-Z_][A-Z0-9_]*")


@functools.cache
def key_of(repository_id):
    return PrivateKey.generate()


@route("GET /repos/{repo}/actions/secrets/public-key")
def get_public_key(request, repo):
    secrets_of(request, repo)
    return {"key_id": str(repo.id), "key": base64.b64encode(bytes(key_of(repo.id).public_key)).decode()}


@route("GET /repos/{repo}/actions/secrets")
def list_secrets(request, repo):
    return page(request, sorted(secrets_of(request, repo)), lambda name: shape(repo, name), under="secrets")


@route("GET /repos/{repo}/actions/secrets/{name}")
def get_secret(request, repo, name):
    return shape(repo, known(secrets_of(request, repo), name))


@route("PUT /repos/{repo}/actions/secrets/{name}")
def put_secret(request, repo, name):
    secrets = secrets_of(request, repo)
    request.value("key_id", str, required=True, choices=[str(repo.id)])
    try:
        value = SealedBox(key_of(repo.id)).decrypt(decoded(request.value("encrypted_value", str, required=True)))
    except CryptoError:
        raise Refusal(422, "The value was not sealed with this repository's public key.") from None
    is_new = name.upper() not in secrets
    store(repo, secrets, name, value.decode())
    return json_reply({}, 201) if is_new else Reply(204)


@route("DELETE /repos/{repo}/actions/secrets/{name}")
def delete_secret(request, repo, name):
    del repo.secrets[known(secrets_of(request, repo), name)]
    return Reply(204)


@route("GET /repos/{repo}/actions/variables")
def list_variables(request, repo):
    return page(request, sorted(variables_of(request, repo)), lambda name: variable(repo, name), under="variables")


@route("POST /repos/{repo}/actions/variables")
def create_variable(request, repo):
    variables, name = variables_of(request, repo), request.value("name", str, required=True)
    if name.upper() in variables:
        raise Refusal(409, "Already exists - Variable already exists")
    store(repo, variables, name, request.value("value", str, required=True))
    return json_reply({}, 201)


@route("GET /repos/{repo}/actions/variables/{name}")
def get_variable(request, repo, name):
    return variable(repo, known(variables_of(request, repo), name))


@route("PATCH /repos/{repo}/actions/variables/{name}")
def update_variable(request, repo, name):
    store(repo, repo.variables, known(variables_of(request, repo), name), request.value("value", str, required=True))
    return Reply(204)


@route("DELETE /repos/{repo}/actions/variables/{name}")
def delete_variable(request, repo, name):
    del repo.variables[known(variables_of(request, repo), name)]
    return Reply(204)


def secrets_of(request, repo):
    access.require_privilege(request, repo, "secrets", "write")
    return repo.secrets


def variables_of(request, repo):
    access.require_privilege(request, repo, "actions_variables", "write")
    return repo.variables


def known(values, name):
    if name.upper() not in values:
        raise not_found()
    return name.upper()


def store(repo, values, name, value):
    if not NAME.fullmatch(name.upper()):
        raise Refusal(422, "A name has letters, digits and underscores, and starts with neither a digit nor GITHUB_.")
    if len(value.encode()) > repo.world.limits.secret_bytes:
        raise Refusal(422, "Value is too large.")
    values[name.upper()] = value


def shape(repo, name):
    return {"name": name} | unchanged_since(repo.created_at)


def variable(repo, name):
    return shape(repo, name) | {"value": repo.variables[name]}
