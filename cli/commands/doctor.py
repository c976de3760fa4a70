from dataclasses import asdict

from hifrelay.cli import options, output


def command(json: options.Json = False) -> None:
    """List the compilers, emulators, flashers and ports, and how to get what is missing."""
    from hifrelay.hil.doctor import examine

    findings = examine()
    if json:
        output.print_json([asdict(finding) for finding in findings])
        return
    rows = [
        (found.kind, found.name, found.purpose, found.version or found.path or "missing", found.fix or "")
        for found in findings
    ]
    output.print_table(("Kind", "Name", "For", "Found", "To get it"), rows)
