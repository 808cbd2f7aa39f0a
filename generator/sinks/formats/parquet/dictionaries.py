"""A column as codes and a dictionary."""

import numpy as np
import pyarrow as pa

from generator.arrays import flags, fresh, unwrap, wrap
from generator.kernels.sinks.parquet import number_distinct

#: Our own hash table stays in the processor's cache, and at most a quarter full.
_HASH_BITS, _MOST_NUMBERED = 16, 2**14
_DIGITS_IN_A_WORD = 18


def dictionary_of(column: pa.Array) -> pa.DictionaryArray:
    """With a dictionary that holds no value twice: pyarrow's reader would mistake its codes otherwise."""
    if not pa.types.is_dictionary(column.type):
        return _coded_numbers(column) or column.dictionary_encode()
    distinct = column.dictionary.dictionary_encode()
    if len(distinct.dictionary) == len(distinct):
        return column
    return pa.DictionaryArray.from_arrays(
        distinct.indices.take(column.indices), distinct.dictionary, safe=False
    )


def _coded_numbers(column: pa.Array) -> pa.DictionaryArray | None:
    """As `dictionary_encode` in a third of its time, if each value fits a word and few are distinct."""
    kind = column.type
    if pa.types.is_decimal128(kind) and kind.precision <= _DIGITS_IN_A_WORD:
        words = np.frombuffer(column.buffers()[1], np.uint64)[2 * column.offset :: 2][: len(column)].copy()
    elif pa.types.is_primitive(kind) and kind.bit_width in (32, 64):
        words = unwrap(column, f"u{kind.byte_width}")
    else:
        return None
    valid = flags(column.is_valid()) if column.null_count else None
    if valid is not None:
        # What lies under a null is arbitrary, and must not enter the dictionary.
        words = np.where(valid, words, words[valid.argmax()])
    # Arrow lends some buffers read-only, and numba would compile again for those.
    words.flags.writeable = False
    codes, firsts = fresh(len(column), np.int32), fresh(_MOST_NUMBERED, np.int32)
    if (count := number_distinct(words, _HASH_BITS, codes, firsts)) < 0 or column.null_count == len(column):
        return None
    if valid is not None:
        firsts[0] = valid.argmax()
    return pa.DictionaryArray.from_arrays(
        wrap(codes, valid=valid), column.take(wrap(firsts[:count])), safe=False
    )
