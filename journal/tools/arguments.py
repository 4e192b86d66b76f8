"""A tool's parameters: their JSON Schema, and taking arguments as models really send them."""

import json
from collections.abc import Callable, Sequence
from datetime import date
from types import NoneType
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, NoReturn, get_args, get_origin

from journal import limits
from journal.errors import InvalidArgument, short_repr
from journal.util import jsonio
from journal.util.jsonio import Json

_LARGEST_INTEGER = 2**63 - 1
_JSON_TYPES: dict[object, str] = {str: "string", int: "integer", float: "number", bool: "boolean", list: "array"}


if TYPE_CHECKING:
    Time = Any  # a program gives a date or text, and the tool gets text
else:
    Time = date | str | None


class Arg(NamedTuple):
    """What an annotation says beyond the type, as in `Annotated[int, Arg("How many", minimum=1, maximum=50)]`."""

    help: str = ""
    minimum: float | None = None  # of a number, or of a list's length
    maximum: float | None = None
    max_length: int = limits.NAME  # of a string, or of a list's items
    blank: bool = False  # an empty string or item is a value; otherwise it means that the argument is absent
    listed: bool = True  # False: accepted, but left out of the schema
    aliases: tuple[str, ...] = ()
    choices: tuple[str, ...] = ()  # taken from a Literal
    null: object = None  # what null means, if not that the argument is absent


class ArgumentPolicy(NamedTuple):
    """How a toolset takes its arguments. A compatibility toolset coerces them as the original server did."""

    compat: bool = False  # ignores unknown arguments, and stores text exactly as given
    parses_strings: bool = True  # "3", "true", "a, b" and "In Progress" are taken for what they spell
    stringifies: tuple[type, ...] = (int, float)  # taken as their JSON where a string is wanted
    takes_null: bool = True
    camel_case: bool = False  # applies_when is listed as appliesWhen, and accepted as either


class Parameter:
    """A tool's parameter: a string, a Literal of strings, an int, a float, a bool, or a list of such strings.

    A time is declared as `Time`, and becomes a string.
    """

    def __init__(self, keyword: str, annotation: Any, required: bool, default: object, policy: ArgumentPolicy) -> None:
        self.keyword, self.required, self.default = keyword, required, default
        first, *others = keyword.split("_")
        self.name = first + "".join(map(str.title, others)) if policy.camel_case else keyword
        self._policy = policy
        plain = annotation.__origin__ if hasattr(annotation, "__metadata__") else annotation
        self._is_time = date in get_args(plain)
        annotation = _without_none(annotation)
        self.arg: Arg = annotation.__metadata__[-1] if hasattr(annotation, "__metadata__") else Arg()
        annotation = _without_none(annotation.__origin__ if hasattr(annotation, "__metadata__") else annotation)
        self.type = list if get_origin(annotation) is list else str if get_origin(annotation) is Literal else annotation
        item = get_args(annotation)[0] if self.type is list else annotation
        if get_origin(item) is Literal:
            self.arg = self.arg._replace(choices=get_args(item))
        converters: dict[object, Callable[[Any], Any]] = {
            str: self._string,
            int: self._number,
            float: self._number,
            bool: self._boolean,
            list: self._list,
        }
        self._convert = converters[self.type]

    def convert(self, value: Any) -> Any:
        """Return the value in its declared type, or None for one that counts as absent."""
        return self.arg.null if value is None and self._policy.takes_null else self._convert(value)

    def schema(self) -> Json:
        arg = self.arg
        described: Json = {"type": _JSON_TYPES[self.type]}
        strings = {"type": "string", "enum": list(arg.choices)} if arg.choices else {"type": "string"}
        described.update({"items": strings} if self.type is list else strings if self.type is str else {})
        if self.type in (int, float):
            described.update(
                {key: n for key, n in (("minimum", arg.minimum), ("maximum", arg.maximum)) if n is not None}
            )
        if self.type is list and arg.minimum:
            described["minItems"] = arg.minimum
        return {**described, "description": arg.help} if arg.help else described

    def _refuse(self, expected: str, value: object) -> NoReturn:
        raise InvalidArgument(f"'{self.name}' must be {expected}, not {short_repr(value)}")

    def _string(self, value: Any) -> str | None:
        if type(value) is not str:
            value = self._as_text(value)
        arg = self.arg
        if len(value) > arg.max_length:
            limits.check(f"'{self.name}'", len(value), arg.max_length)
        if not value.isascii() and not jsonio.is_encodable(value):
            raise InvalidArgument(f"'{self.name}' has a lone surrogate (half of a character), which cannot be stored")
        if not value or (value.isspace() and not self._policy.compat):
            if not arg.blank and (self.required or (arg.choices and not self._policy.parses_strings)):
                self._refuse("text that isn't empty", value)
            return value if arg.blank else None
        if arg.choices and value not in arg.choices:
            if not self._policy.parses_strings:
                self._refuse(f"one of {', '.join(arg.choices)}", value)
            return choose(self.name, value, arg.choices)
        return str(value)

    def _as_text(self, value: Any) -> str:
        if isinstance(value, str):
            return str(value)
        if self._is_time and isinstance(value, date):
            return value.isoformat()
        if type(value) in self._policy.stringifies and (type(value) is not int or abs(value) <= _LARGEST_INTEGER):
            try:
                return json.dumps(value, ensure_ascii=False, allow_nan=False)
            except (TypeError, ValueError, RecursionError):
                pass
        self._refuse("a string", value)

    def _number(self, value: Any) -> float | None:
        minimum, maximum = self.arg.minimum, self.arg.maximum
        number = value
        if isinstance(value, str) and self._policy.parses_strings:
            if not value.strip():
                return None
            try:
                number = int(value) if value.strip().isdigit() else float(value)
            except ValueError:
                number = None
        if (
            type(number) in (int, float)
            and (-_LARGEST_INTEGER if minimum is None else minimum)
            <= number
            <= (_LARGEST_INTEGER if maximum is None else maximum)
            and (self.type is float or number == int(number))
        ):
            return float(number) if self.type is float else int(number)
        bounds = (
            "" if minimum is None else f" of at least {minimum}" if maximum is None else f" from {minimum} to {maximum}"
        )
        self._refuse(("a number" if self.type is float else "an integer") + bounds, value)

    def _boolean(self, value: Any) -> bool | None:
        if isinstance(value, bool):
            return value
        spelled = value.strip().lower() if isinstance(value, str) and self._policy.parses_strings else None
        if spelled not in ("true", "false", ""):
            self._refuse("true or false", value)
        return spelled == "true" if spelled else None

    def _list(self, value: Any) -> list[str] | None:
        items = value
        if isinstance(value, str) and self._policy.parses_strings:
            if not value.strip():
                return None
            if value.lstrip().startswith("["):
                try:
                    items = json.loads(value)
                except (ValueError, RecursionError):
                    self._refuse('a list of strings such as ["a", "b"]', value)
            else:
                items = [item.strip() for item in value.split(",") if item.strip()]
        if not isinstance(items, list | tuple):
            self._refuse("a list of strings", value)
        limits.check(f"'{self.name}'", len(items), int(self.arg.maximum or limits.LIST_ITEMS), "items")
        if len(items) < (self.arg.minimum or 0):
            raise InvalidArgument(f"'{self.name}' must have {self.arg.minimum} or more items, not {len(items)}")
        converted = []
        item_types = (str, int, float) if self._policy.parses_strings else (str,)
        for item in items:
            text = self._string(item) if type(item) in item_types else None
            if text is None:
                self._refuse("a list of strings that aren't empty, so an item must be one", item)
            converted.append(text)
        return converted


def choose(name: str, value: str, choices: Sequence[str]) -> str:
    """Return the choice that a value spells, as "In Progress" spells in_progress and "todos" spells todo."""
    spelled = "_".join(value.lower().replace("-", " ").split())
    for candidate in (spelled, spelled.removesuffix("s")):
        if candidate in choices:
            return candidate
    raise InvalidArgument(f"'{name}' must be one of {', '.join(choices)}, not {short_repr(value)}")


def _without_none(annotation: Any) -> Any:
    options = get_args(annotation)
    if hasattr(annotation, "__metadata__") or NoneType not in options:
        return annotation
    (only,) = (option for option in options if option not in (NoneType, date))
    return only
