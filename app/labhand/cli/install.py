import click

from labhand.cli import common


@click.command()
@common.json_option
def install(as_json: bool) -> None:
    """Install `gh labhand`, and a skill for your coding agents.

    The skill goes to each of Claude Code, Codex, OpenCode and pi that is here. Run it again after an upgrade.
    """
    from labhand.setup import install_extension, install_skill

    with common.refusals(as_json):
        skills = install_skill.install()
        if not as_json:
            for agent, file in skills.items():
                click.echo(f"{agent} has the skill: {file}")
            if not skills:
                click.echo("None of Claude Code, Codex, OpenCode and pi was found, so no skill was installed.")
        extension = install_extension.install()
    if as_json:
        common.print_json({"extension": str(extension), "skills": {agent: str(file) for agent, file in skills.items()}})
    else:
        click.echo("`gh labhand` is installed. Next: gh labhand submit --check DIR")
