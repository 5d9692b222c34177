from hypothesis import example, given
from hypothesis import strategies as st

from tokviz.ui.views.specials.chat_form import as_lines, from_lines

awkward = st.text('a1= "\\\n\r\u2028[]', max_size=5)


@given(st.dictionaries(awkward, awkward | st.integers() | st.lists(awkward, max_size=2)))
@example({"a=b": "c=d", "": "="})
def test_the_arguments_of_a_call_come_back_from_their_lines(arguments):
    assert from_lines(as_lines(arguments)) == arguments


def test_typed_arguments():
    assert from_lines('sum = 1+1=2\n\n"a=b"=3\n"c = 4') == {"sum": "1+1=2", "a=b": 3, '"c': 4}
