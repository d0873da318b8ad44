"""Turns a model's arguments into those that the tool will run with, by the tool's JSON Schema."""

import contextlib
import dataclasses
import datetime
import decimal
import enum
import json
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

MAX_DEPTH = 40
Schema = Mapping[str, Any]
_JSON_TYPES = {"null": type(None), "boolean": bool, "string": str, "array": list, "object": dict}


def as_data(thing: Any, depth: int = 0) -> Any:
    """A copy in JSON's types. Text is never parsed, so text cannot pass for a record."""
    if depth > MAX_DEPTH:
        raise ValueError(f"it is nested more than {MAX_DEPTH} deep")
    if isinstance(thing, enum.Enum):
        return as_data(thing.value, depth)
    if isinstance(thing, str | int | float | None):
        return thing
    if isinstance(thing, list | tuple | set | frozenset):
        return [as_data(item, depth + 1) for item in thing]
    if hasattr(type(thing), "model_fields"):
        return as_data(dict(_fields_of(thing)), depth)
    if isinstance(thing, Mapping):
        return {str(key): as_data(item, depth + 1) for key, item in thing.items()}
    if dataclasses.is_dataclass(type(thing)):
        return as_data({f.name: getattr(thing, f.name) for f in dataclasses.fields(thing)}, depth)
    if isinstance(thing, decimal.Decimal) and decimal.Decimal(str(float(thing))) == thing:
        return float(thing)
    return thing.isoformat() if isinstance(thing, datetime.date | datetime.time) else str(thing)


def _fields_of(model: Any) -> Iterator[tuple[str, Any]]:
    """A Pydantic model's fields, named as in its schema. No schema shows a computed default."""
    for name, value in model:
        field = type(model).model_fields.get(name)
        if name in model.model_fields_set or not (field and field.default_factory):
            alias = field and field.validation_alias
            yield (alias if isinstance(alias, str) else name), value


def without_empties(
    value: Any, schema: Any, permitted: Sequence[Any], root: Schema | None = None
) -> Any:
    """Leaves out each optional null or empty list, unless a permit has a use for that argument.

    A model often writes `cc=[]` for no value. A tool may take that for a value. `permitted` has
    what each permit says in place of `value`. The guard judges the result, and the tool runs it.

    >>> without_empties({"to": "a", "cc": [], "hosts": []}, {}, [{"hosts": []}])
    {'to': 'a', 'hosts': []}
    >>> without_empties({"cc": []}, {"properties": {"cc": {"default": None}}}, [{"cc": None}])
    {}
    """
    root = schema if root is None else root
    options = list(_options(schema, root))
    if isinstance(value, list):
        items = {"anyOf": [option["items"] for option in options if "items" in option]}
        inner = [x for each in permitted if isinstance(each, list | tuple) for x in each]
        return [without_empties(item, items, inner, root) for item in value]
    if not isinstance(value, dict):
        return value
    fields = {k: x for option in options for k, x in option.get("properties", {}).items()}
    required = {name for option in options for name in option.get("required", ())}
    kept = {}
    for key, item in value.items():
        named = [each[key] for each in permitted if isinstance(each, dict) and key in each]
        is_wanted = any(_has_a_use(allowed, item, fields.get(key)) for allowed in named)
        if item not in (None, []) or key in required or is_wanted:
            kept[key] = without_empties(item, fields.get(key), named, root)
    return kept


def _has_a_use(allowed: Any, empty: Any, field: Any) -> bool:
    """Whether a permit that names `allowed` for an argument keeps that argument's `empty` value.

    To name the default is the same as to leave the argument out. But a value that the permit names
    is never dropped: to some tools, null means "clear it" and no value means "do not change it".
    """
    allowed = list(allowed) if isinstance(allowed, tuple) else allowed
    is_default = isinstance(field, Mapping) and "default" in field and allowed == field["default"]
    return allowed == empty or not is_default


def validated(args: Mapping[str, Any], schema: Schema) -> dict[str, Any]:
    """The arguments with types converted and defaults filled in. Raises ValueError if invalid.

    >>> fields = {"amount": {"type": "integer"}, "note": {"type": "string", "default": ""}}
    >>> validated({"amount": "15"}, {"type": "object", "properties": fields})
    {'amount': 15, 'note': ''}
    """
    import jsonschema  # Every MCP client has it. An agent with no MCP tools does not need it.
    import referencing

    complete: dict[str, Any] = completed(args, schema)
    kind = jsonschema.validators.validator_for(schema)
    try:  # With an empty registry, a schema cannot make us fetch a URL.
        error = next(kind(schema, registry=referencing.Registry()).iter_errors(complete), None)
    except Exception as failure:
        raise ValueError(f"the tool's schema cannot be used: {failure!r}") from None
    if error:
        raise ValueError(f"{error.json_path}: {error.message}"[:300])
    return complete


def completed(value: Any, schema: Any, root: Schema | None = None) -> Any:
    """`value` with types converted and defaults filled in, at every depth."""
    root = schema if root is None else root
    options = list(_options(schema, root))
    value = _converted(value, options)
    # Where a value could be one of several records, their defaults are not known.
    shapes = [option for option in options if "properties" in option]
    lists = [option for option in options if "items" in option]
    if isinstance(value, dict) and len(shapes) == 1:
        fields = {k: v for k, v in shapes[0]["properties"].items() if isinstance(v, Mapping)}
        defaults = {name: field["default"] for name, field in fields.items() if "default" in field}
        given = {k: completed(item, fields.get(k, {}), root) for k, item in value.items()}
        return given | {name: defaults[name] for name in defaults if name not in given}
    if isinstance(value, list | tuple):
        items = lists[0]["items"] if len(lists) == 1 else {}
        return [completed(item, items, root) for item in value]
    return value


def _options(schema: Any, root: Schema, depth: int = 0) -> Iterator[Schema]:
    """The alternatives of a schema, with local references followed."""
    if not isinstance(schema, Mapping) or depth > MAX_DEPTH:
        return
    inner = [x for key in ("anyOf", "oneOf", "allOf") for x in schema.get(key, ())]
    if str(reference := schema.get("$ref", "")).startswith("#"):
        target: Any = root
        for part in reference.split("/")[1:]:
            target = target.get(part, {})
        inner.append(target)
    yield schema
    for option in inner:
        yield from _options(option, root, depth + 1)


def _converted(value: Any, options: list[Schema]) -> Any:
    """As a server converts it: "15" is 15 to a number, and "[]" is a list wherever a list fits."""
    declared = [option.get("type", []) for option in options]
    kinds = {kind for each in declared for kind in ([each] if isinstance(each, str) else each)}
    if isinstance(value, str):
        with contextlib.suppress(ValueError, RecursionError):
            parsed = as_data(json.loads(value))
            is_plain = isinstance(parsed, str | int | float)
            if _is_of(parsed, kinds) and not (is_plain and "string" in kinds):
                value = parsed
    is_whole = isinstance(value, float) and value.is_integer()
    return int(value) if is_whole and "integer" in kinds and "number" not in kinds else value


def _is_of(value: Any, kinds: set[str]) -> bool:
    if type(value) in (int, float):
        return bool(kinds & {"integer", "number"}) and abs(value) < math.inf
    return any(type(value) is _JSON_TYPES.get(kind) for kind in kinds)
