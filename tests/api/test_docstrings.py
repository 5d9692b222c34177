"""`help()` on a public name gives its parameters and an example that works."""

import doctest
import inspect
import re
from functools import cached_property

import pytest

import tokviz
from tokviz.api.results import Explanation


def public_names():
    for value in [*(getattr(tokviz, name) for name in tokviz.__all__), Explanation]:
        yield pytest.param(value, id=value.__name__)
        members = vars(value) if inspect.isclass(value) else {}
        for name, member in members.items():
            is_code = inspect.isfunction(member) or isinstance(member, property | cached_property)
            if is_code and not name.startswith("_"):
                yield pytest.param(member, id=f"{value.__name__}.{name}")


@pytest.mark.parametrize("public", list(public_names()))
def test_a_public_name_has_its_parameters_and_a_working_example(
    public, request, tmp_path, monkeypatch
):
    text = inspect.cleandoc(public.__doc__ or "")
    prose, prompt, _ = text.partition(">>>")
    assert prompt, "It has no example."
    if inspect.isfunction(public):
        words = re.findall(r"\w+", prose)
        assert set(inspect.signature(public).parameters) - {"self", *words} == set()

    if public is tokviz.show:
        request.getfixturevalue("qtbot")
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(text, {"tokviz": tokviz}, "example", None, 0)
    assert doctest.DocTestRunner().run(example).failed == 0
