"""What the commands that run Beam jobs share."""

import click


class BeamCommand(click.Command):
    """Takes Beam's options beside its own, and several paths after one flag, as a shell's glob gives them."""

    allow_extra_args = True
    ignore_unknown_options = True

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        from pipelines.runners.options import check_options

        repeatable = {flag for parameter in self.params if parameter.multiple for flag in parameter.opts}
        spread: list[str] = []
        flag = None
        for argument in args:
            if argument.startswith("-"):
                flag = argument if argument in repeatable else None
            elif flag and spread[-1] != flag:
                spread.append(flag)
            spread.append(argument)
        own_flags = [flag for parameter in self.params for flag in parameter.opts + parameter.secondary_opts]
        try:
            return super().parse_args(ctx, list(spread))  # a copy, since click empties it
        finally:
            # Also after a complaint that --out is missing, when the cause is that it was misspelt.
            if "--help" not in args:
                check_options(_foreign(spread, own_flags), own_flags)


def _foreign(arguments: list[str], own_flags: list[str]) -> list[str]:
    """The flags that are not ufet's, with their values."""
    foreign, is_own = [], False
    for argument in arguments:
        if argument.startswith("--"):
            is_own = argument.partition("=")[0] in own_flags
        if not is_own:
            foreign.append(argument)
    return foreign
