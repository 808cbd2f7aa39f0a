"""Which columns a unique index on expressions, or on some rows only, depends on."""

from collections.abc import Collection

from generator.schema.structure import Columns


def indexed_columns(sql: str, columns: Collection[str], engine: str) -> tuple[Columns, Columns]:
    """The columns that an index's parts name, and those that its WHERE clause does.

    `sql` makes the index. It may leave out all ahead of the bracket that opens the parts.
    """
    # Here, so that databases without such indexes don't wait for it to import.
    from sqlglot import TokenType, tokenize

    spellings = {name.lower(): name for name in columns} | {name: name for name in columns}
    tokens = tokenize(sql, engine)
    kinds = [None, *(token.token_type for token in tokens), None]
    key: list[str] = []
    condition: list[str] = []
    depth, into = 0, None
    for token, before, kind, after in zip(tokens, kinds, kinds[1:], kinds[2:], strict=False):
        depth += (kind == TokenType.L_PAREN) - (kind == TokenType.R_PAREN)
        if depth == 0 and into is not condition:
            into = condition if kind == TokenType.WHERE else None
        elif into is None and not key:
            into = key
        is_other = kind == TokenType.STRING or before == TokenType.DCOLON or after == TokenType.L_PAREN
        name = spellings.get(token.text) or spellings.get(token.text.lower())
        if name and into is not None and not is_other:
            into.append(name)
    return tuple(dict.fromkeys(key)), tuple(dict.fromkeys(condition))
