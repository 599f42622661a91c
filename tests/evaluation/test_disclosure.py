import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from mlslib.evaluation.disclosure import count_text, too_small


def test_a_single_count_is_hidden_from_one_to_four():
    assert [count_text(n).item() for n in (0, 1, 4, 5)] == ["0", "<5", "<5", "5"]


@given(arrays(int, array_shapes(min_dims=2, max_dims=2, min_side=2), elements=st.integers(0, 30)))
def test_no_total_gives_a_small_count_away(table):
    text = count_text(table)
    shown, small = np.char.isdigit(text), (table > 0) & (table < 5)
    assert np.array_equal(text == "<5", small)
    assert np.array_equal(text[shown].astype(int), table[shown])
    assert 1 not in [*(~shown).sum(axis=0), *(~shown).sum(axis=1)]
    assert small.any() or shown.all()


@given(st.lists(st.integers(0, 30), min_size=1, max_size=8))
def test_the_hidden_parts_of_a_whole_make_a_group_or_are_all_there_is(sizes):
    sizes, hidden = np.array(sizes), too_small(sizes)
    assert not ((sizes > 0) & (sizes < 10) & ~hidden).any()
    assert sizes[hidden].sum() >= 10 or sizes[hidden].sum() in (0, sizes.sum())
    assert hidden.any() == ((sizes > 0) & (sizes < 10)).any()
