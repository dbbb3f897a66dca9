"""What the commands that run Beam jobs share."""

import click


class BeamCommand(click.Command):
    """Takes Beam's options beside its own, and several paths after one flag, as a shell's glob gives them."""

    allow_extra_args = True
    ignore_unknown_options = True

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        from pipelines.runners.options import check_options

        options = {flag: option for option in self.params for flag in option.opts + option.secondary_opts}
        own, foreign = _sorted_out(args, options)
        # Before click complains that --out is missing, when the cause is that it was misspelt.
        if "--help" not in args:
            check_options(foreign, list(options))
        return super().parse_args(ctx, own + foreign)


def _sorted_out(arguments: list[str], options: dict[str, click.Parameter]) -> tuple[list[str], list[str]]:
    """Ufet's arguments, with a flag before each value, and the rest. None is passed over."""
    own: list[str] = []
    foreign: list[str] = []
    flag, values, named_files = "", 0, set()
    for argument in arguments:
        if argument.startswith("--"):
            flag, equals, _ = argument.partition("=")
            values = len(equals)
            if flag in named_files:
                raise click.UsageError(f"{flag} takes one file, and was given twice.")
            if flag in options and options[flag].metavar == "FILE" and not options[flag].multiple:
                named_files.add(flag)
            (own if flag in options else foreign).append(argument)
        elif flag and flag not in options:
            foreign.append(argument)
        elif flag and not getattr(options[flag], "is_flag", False) and (not values or options[flag].multiple):
            own += [flag] * bool(values) + [argument]
            values += 1
        else:
            raise click.UsageError(f"{argument}: no option takes this. Put its flag just before it.")
    return own, foreign
