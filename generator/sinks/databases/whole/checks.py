"""A table's CHECKs, tested on Arrow rows. Those that use other SQL are left to the database."""

import logging
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import reduce
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import sqlglot
from sqlglot import exp

from generator.arrays import decoded, is_number, is_text

# It would warn of each statement that it can't parse or translate, which callers report in their own words.
logging.getLogger("sqlglot").setLevel(logging.ERROR)

_COMPARISONS = {
    exp.EQ: pc.equal,
    exp.NEQ: pc.not_equal,
    exp.LT: pc.less,
    exp.LTE: pc.less_equal,
    exp.GT: pc.greater,
    exp.GTE: pc.greater_equal,
}
_BINARY = _COMPARISONS | {
    exp.And: pc.and_kleene,
    exp.Or: pc.or_kleene,
    exp.Add: pc.add,
    exp.Sub: pc.subtract,
    exp.Mul: pc.multiply,
    exp.Mod: lambda a, b: _remainder(a, b),
    exp.Nullif: lambda a, b: pc.if_else(pc.equal(a, b).fill_null(False), None, a),
    exp.NullSafeEQ: lambda a, b: _is_same(a, b),
    exp.NullSafeNEQ: lambda a, b: pc.invert(_is_same(a, b)),
}
_UNARY: dict[type, Callable[[Any], Any]] = {
    exp.Paren: lambda value: value,
    exp.Not: pc.invert,
    exp.Neg: pc.negate,
    exp.Abs: pc.abs,
    exp.Length: pc.utf8_length,
    exp.Lower: pc.utf8_lower,
    exp.Upper: pc.utf8_upper,
    exp.Floor: pc.floor,
    exp.Ceil: pc.ceil,
}
_UNKNOWN = (NotImplementedError, RecursionError, LookupError, TypeError, ValueError, pa.ArrowException)


class Check:
    def __init__(self, text: str, engine: str) -> None:
        self.text, self.tree = text, sqlglot.parse_one(text, engine)
        self._ignores_case = engine in ("mysql", "sqlite")

    def columns(self, schema: pa.Schema) -> list[str]:
        return list(dict.fromkeys(_named(node, schema) for node in self.tree.find_all(exp.Column)))

    def fails(self, rows: pa.RecordBatch) -> pa.BooleanArray:
        """As in SQL, a condition that is null doesn't fail."""
        return pc.invert(self._value(self.tree, rows).fill_null(True))

    def sql(self, schema: pa.Schema, engine: str) -> str:
        """The condition for another engine."""

        def portable(node: Any) -> Any:
            if isinstance(node, exp.Column):
                return exp.column(_named(node, schema), quoted=True)
            if isinstance(node, exp.Cast):
                return node.this.transform(portable)
            if choices := _choices(node):
                listed = [choice.transform(portable) for choice in choices]
                return exp.In(this=node.this.transform(portable), expressions=listed)
            if isinstance(node, exp.RegexpLike | exp.RegexpILike):
                blind = self._ignores_case or isinstance(node, exp.RegexpILike)
                pattern = exp.Literal.string("(?i)" * blind + node.expression.find(exp.Literal).this)
                text = node.this.transform(portable)
                if engine == "mysql":
                    # MariaDB has the operator, and no REGEXP_LIKE.
                    return exp.paren(exp.var(f"{text.sql(engine)} REGEXP {pattern.sql(engine)}"))
                return exp.RegexpLike(this=text, expression=pattern)
            if isinstance(node, exp.Like) and self._ignores_case:
                return exp.ILike(**node.args).transform(portable)
            return node

        return str(self.tree.transform(portable).sql(engine))

    def _value(self, node: Any, rows: pa.RecordBatch) -> Any:
        def of(part: Any) -> Any:
            return self._value(part, rows)

        if choices := _choices(node):
            return reduce(pc.or_kleene, (pc.equal(*_alike(of(node.this), of(each))) for each in choices))
        if type(node) in _BINARY:
            return _BINARY[type(node)](*_alike(of(node.this), of(node.expression)))
        if type(node) in _UNARY:
            return _UNARY[type(node)](of(node.this))
        match node:
            case exp.Column():
                array = rows[_named(node, rows.schema)]
                return decoded(array)
            case exp.Literal() | exp.Boolean():
                return pa.scalar(node.to_py())
            case exp.Cast():
                return _cast(of(node.this), node.to)
            case exp.Is(expression=exp.Null()):
                found = pc.is_null(of(node.this))
            case exp.Is(expression=exp.Boolean()):
                found = _is_same(of(node.this), of(node.expression))
            case exp.Div():
                return _divided(of(node.this), of(node.expression), node)
            case exp.Coalesce():
                return reduce(
                    lambda a, b: pc.coalesce(*_alike(a, b)), map(of, [node.this, *node.expressions])
                )
            case exp.Case(this=None) if node.args.get("default"):
                value = of(node.args["default"])
                for branch in reversed(node.args["ifs"]):
                    value = pc.if_else(of(branch.this).fill_null(False), of(branch.args["true"]), value)
                return value
            case exp.Round():
                places = of(node.args["decimals"]).as_py() if node.args.get("decimals") else 0
                return pc.round(of(node.this), places, "half_towards_infinity")
            case exp.Trim(expression=None) if not node.args.get("position"):
                return pc.utf8_trim(of(node.this), " ")
            case exp.StrPosition() if not node.args.get("position"):
                return pc.add(pc.find_substring(of(node.this), of(node.args["substr"]).as_py()), 1)
            case exp.Between():
                low, high = (_alike(of(node.this), of(node.args[end])) for end in ("low", "high"))
                found = pc.and_kleene(pc.greater_equal(*low), pc.less_equal(*high))
            case exp.Like() | exp.ILike():
                blind = self._ignores_case or isinstance(node, exp.ILike)
                found = pc.match_like(of(node.this), of(node.expression).as_py(), ignore_case=blind)
            case exp.RegexpLike() | exp.RegexpILike():
                blind = self._ignores_case or isinstance(node, exp.RegexpILike)
                found = pc.match_substring_regex(
                    of(node.this), of(node.expression).as_py(), ignore_case=blind
                )
            case _:
                raise NotImplementedError
        return pc.invert(found) if node.args.get("negate") else found


def understood(texts: Iterable[str], engine: str, sample: pa.RecordBatch) -> list[Check]:
    """Those of the conditions that can be tested on rows such as these."""
    checks = []
    for text in texts:
        with suppress(sqlglot.errors.SqlglotError, AttributeError, *_UNKNOWN):
            (check := Check(text, engine)).fails(sample).true_count  # noqa: B018
            checks.append(check)
    return checks


def _named(column: exp.Column, schema: pa.Schema) -> str:
    spellings = {name.lower(): name for name in schema.names}
    return str(column.name if column.name in schema.names else spellings[column.name.lower()])


def _choices(node: Any) -> list[Any]:
    """The list of an IN, which PostgreSQL keeps as `= ANY (ARRAY[...])`."""
    if isinstance(node, exp.EQ) and isinstance(node.expression, exp.Any):
        return array.expressions if (array := node.expression.find(exp.Array)) else []
    return node.expressions if isinstance(node, exp.In) else []


def _cast(value: Any, to: exp.DataType) -> Any:
    """The casts that PostgreSQL writes into a condition. A constant takes its type from its neighbour."""
    is_textual = to.is_type(*exp.DataType.TEXT_TYPES, "bpchar")
    if isinstance(value, pa.Scalar):
        return (
            value.cast(pa.float64())
            if is_text(value.type) and to.is_type(*exp.DataType.NUMERIC_TYPES)
            else value
        )
    if (is_textual and is_text(value.type)) or (
        to.is_type(*exp.DataType.REAL_TYPES) and is_number(value.type)
    ):
        return value
    if to.is_type(*exp.DataType.INTEGER_TYPES) and _are_integers(value):
        return value
    raise NotImplementedError


def _is_same(first: Any, second: Any) -> Any:
    return pc.coalesce(pc.equal(first, second), pc.and_(pc.is_null(first), pc.is_null(second)))


def _quotient(first: Any, second: Any) -> Any:
    """That of integers is cut towards zero. Dividing by zero gives null."""
    return pc.divide(first, pc.if_else(pc.equal(second, 0), None, second))


def _remainder(first: Any, second: Any) -> Any:
    if not _are_integers(first, second):
        raise NotImplementedError
    return pc.subtract(first, pc.multiply(_quotient(first, second), second))


def _divided(first: Any, second: Any, node: exp.Div) -> Any:
    """Whether two integers give an integer depends on the engine, and on casts that `_cast` has ignored."""
    if not _are_integers(first, second):
        return _quotient(*_alike(first, second))
    if node.find(exp.Cast):
        raise NotImplementedError
    return _quotient(first if node.args.get("typed") else first.cast(pa.float64(), safe=False), second)


def _are_integers(*values: Any) -> bool:
    return all(pa.types.is_integer(value.type) for value in values)


def _alike(first: Any, second: Any) -> tuple[Any, Any]:
    """Give a constant the type of the other operand."""

    def typed(value: Any, kind: pa.DataType) -> Any:
        if not isinstance(value, pa.Scalar):
            return value
        if is_text(value.type) and pa.types.is_temporal(kind):
            return value.cast(kind)
        return value.cast(kind) if pa.types.is_floating(kind) or pa.types.is_boolean(kind) else value

    return typed(first, second.type), typed(second, first.type)
