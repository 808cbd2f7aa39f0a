"""Minting postal codes that fit their place: the start of one of its real codes, and then new characters."""

import re

import numpy as np
import pyarrow as pa

from generator.values.composer import Composer, ComposerBuilder
from generator.values.minter import Guide, Styles
from generator.values.parts import Parts

#: A code keeps its leading letters or two digits, which tell its region, and a country's prefix before those.
_REGION = re.compile(r"(?:[A-Z]{1,2}-)?(?:\d\d(?=.{2})|[A-Za-z]{1,2}(?=.{3}))|")


def postal_codes(values: pa.Array, salt: str, places: Guide | None, groups: np.ndarray | None) -> Composer:
    """`groups` has each value's group among the `places`. Codes may repeat, and none is the source's."""
    draft, texts = ComposerBuilder(), [text or "" for text in values.to_pylist()]
    parts, templates = Parts(draft, texts, ()), []
    for text in texts:
        region = _REGION.findall(text)[0]
        templates.append(draft.template([region, *parts.characters_like(text[len(region) :])]))
    styles = Styles(np.array(templates, np.int32), places, groups)
    return draft.composer(styles, salt, values.drop_null(), parts.code("10000"))
