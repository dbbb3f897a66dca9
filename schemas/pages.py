"""Reports as single HTML pages that run no script and load nothing."""

from typing import Any

from schemas import files
from schemas.outputs import Format, Output

_HEAD_BYTES = 1024


def html(command: str) -> Format:
    """The pages of one command, known by the name that its template sets as `command`."""

    def recognises(path: str) -> bool:
        with files.open_bytes(path) as stream:
            return f'<meta name="generator" content="ufet {command}">'.encode() in stream.read(_HEAD_BYTES)

    return Format("html", (".html", ".htm"), recognises)


def write(output: Output, package: str, template: str, /, **values: Any) -> None:
    """Stream a template of `package`'s data folder. It extends page.html.jinja, and all text is escaped."""
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(name, "data") for name in (package, "schemas")]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["commas"] = "{:,}".format
    with output.open() as stream:
        environment.get_template(template).stream(values).dump(stream, "utf-8")
