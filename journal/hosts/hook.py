"""The entry point of `journal hook HOST`."""


def main(arguments: list[str], database: str | None, project: str | None) -> int:
    return 0
