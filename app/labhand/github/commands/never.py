"""`/never partition=gpu` forbids that across the lab, and `/never lift partition=gpu` takes it back."""

from pydantic import ValidationError

from labhand.github.commands.said import Response, Said
from labhand.lab.authority import Never


def never(said: Said) -> Response:
    if not said.by.is_admin:
        return said.reply("admins-only", name="never")
    nevers, problem = said.ledger.nevers, ""
    try:
        rule = Never.model_validate(said.settings())
    except ValidationError:
        rule = None
    except ValueError as error:
        rule, problem = None, f"{error} "
    if not rule or rule.cluster not in (None, *said.lab.clusters):
        return said.reply("never-usage", problem=problem, rules="; ".join(map(str, (*said.lab.never, *nevers))))
    if not said.arguments.lower().startswith("lift"):
        nevers += [rule] * (rule not in nevers)
        return said.reply("never-added", rule=str(rule))
    if rule not in nevers:
        return said.reply("never-unknown", rules="; ".join(map(str, nevers)))
    nevers.remove(rule)
    return said.reply("never-lifted", rule=str(rule))
