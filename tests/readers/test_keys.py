import inspect
import re
import tomllib

import msgspec
import pytest

from mlslib.readers.study.spec import SECTIONS, Source, Study


@pytest.mark.parametrize("section", [Study, Source, *SECTIONS.values()])
def test_every_key_has_a_meaning_and_an_example_that_is_valid(section):
    examples = dict(re.findall(r"^(\w+) : (.+)\n    \S", inspect.getdoc(section), re.MULTILINE))
    assert list(examples) == [key for key in section.__annotations__ if key not in SECTIONS]
    text = "\n".join(f"{key} = {example}" for key, example in examples.items())
    msgspec.convert(tomllib.loads(text), section)
