import pytest
import regex

import tokviz
from tests.support import compare, data, small
from tokviz.api.tokenizer import Tokenizer
from tokviz.engine.editing import edits


def new_tokens(ours, base):
    return [ours.id_to_token(i) for i in range(base.vocab_size, ours.vocab_size)]


def obeys_llama(token):
    one_script = r"▁?(\p{Cyrillic}+|\p{Latin}+|[\p{Common}--[\d▁]]+|.)\p{Inherited}*"
    return len(token) <= 16 and regex.fullmatch(one_script, token, regex.V1)


@pytest.mark.usefixtures("real")
def test_llama_2_learns_russian_within_its_rules(tmp_path):
    base, russian = data.load("hf/llama2"), data.read("text/ru-anna-karenina.txt")
    ours = tokviz.train([russian], base=base, add=2000)
    assert len(new_tokens(ours, base)) == 2000
    assert [token for token in new_tokens(ours, base) if not obeys_llama(token)] == []
    ours.save(tmp_path / "out.json")
    lines = [
        line for line in data.read("text/en-pride-and-prejudice.txt").split("\n") if line.strip()
    ]
    theirs = compare.theirs_from(tmp_path / "out.json")
    changed = sum(max(each.ids) >= base.vocab_size for each in theirs.encode_batch(lines))
    assert changed < len(lines) / 1000


@pytest.mark.usefixtures("real")
@pytest.mark.parametrize("name", ["hf/llama2", "sentencepiece/llama2.model"])
def test_llama_2_learns_a_script_that_it_lacks(name, tmp_path):
    base, text = data.load(name), data.read("udhr/am.txt")
    ours = tokviz.train([text, "in 2024, " * 500], base=base, add=300)
    assert ours.vocab_size == base.vocab_size + 300
    assert ours.count(text) <= base.count(text) / 2
    assert len(new_tokens(ours, base)[0]) == 1
    assert not [t for t in new_tokens(ours, base) if regex.search(r"\p{L}\p{P}|\p{P}\p{L}", t)]
    assert ours.encode("in 2024,\n").ids.tolist() == base.encode("in 2024,\n").ids.tolist()
    assert ours.decode(ours.encode(text, add_special_tokens=False).ids) == text
    ours.save(tmp_path / "out.json")
    assert (
        compare.theirs_from(tmp_path / "out.json").encode(text).ids
        == ours.encode(text).ids.tolist()
    )


def test_missing_characters_come_by_frequency_up_to_the_coverage(made):
    base = tokviz.load(made / "llama.model")
    with pytest.warns(tokviz.TokvizWarning, match="ran out of pairs"):
        ours = tokviz.train(["ሀ " * 1000 + "ለ " * 2000 + "መ"], base=base, add=10)
    assert new_tokens(ours, base) == ["ለ", "ሀ", "▁ለ", "▁ሀ"]
    with pytest.warns(tokviz.TokvizWarning, match="took all the room"):
        assert new_tokens(tokviz.train(["ሀ ለለ"], base=base, add=1), base) == ["ለ"]


def test_a_rule_that_the_base_breaks_is_not_imposed(made):
    base = tokviz.load(made / "bytes.json")
    assert tokviz.train(["7391 " * 9], base=base, add=3).count("7391") < base.count("7391")


@pytest.mark.usefixtures("real")
def test_what_else_is_known_of_the_base_stays():
    base = data.load("hf/qwen2.5")
    ours = tokviz.train([data.read("udhr/ka.txt")], base=base, add=5)._inner.meta
    for name in ("roles", "configs", "chat_templates", "stop_ids"):
        assert getattr(ours, name) == getattr(base._inner.meta, name)
    assert ours.chat_templates


@pytest.mark.parametrize("option", [{"split": "gpt2"}, {"alphabet": "bytes"}])
def test_a_choice_that_the_base_would_overrule_is_refused(option, made):
    with pytest.raises(tokviz.TokvizError, match=r"keeps its (pipeline|split)"):
        tokviz.train([small.CORPUS], base=tokviz.load(made / "bytes.json"), add=1, **option)


def test_gains_of_learned_tokens(made):
    base, text = tokviz.load(made / "llama.model"), "zyx ሀለ zyx qqq ሀለ\n" * 3 + small.CORPUS[:1500]
    ours, other = tokviz.train([text], base=base, add=30), "ǂ\n\nሀ ǂ\nǂǂ\n"
    report = tokviz.gains(ours, base, [text], [other])
    assert (report.before, report.after) == (base.count(text), ours.count(text))
    assert (report.changed_lines, report.other_lines) == (1, 3)
    assert sum(each.gain for each in report.tokens) == report.before - report.after
    ids = ours.encode(text).ids.tolist()
    assert {each.id: each.uses for each in report.tokens} == {
        i: ids.count(i) for i in range(base.vocab_size, ours.vocab_size)
    }
    assert {each.token: each.changed for each in report.tokens if each.changed} == {"ሀ": ["ሀ"]}
    assert not any(each.damaged for each in report.tokens)


def test_an_added_token_damages_the_words_that_it_cuts():
    base = tokviz.load()
    ours, text = (
        Tokenizer(edits.with_tokens(base._inner, ["hin", "Zyxwv"])),
        "the thing Zyxwv thing",
    )
    best, worst = tokviz.gains(ours, base, [text]).tokens
    assert (best.token, best.uses, best.damaged) == ("Zyxwv", 1, [])
    assert (worst.token, worst.uses, worst.damaged) == ("hin", 2, ["thing"])
    assert best.gain == base.count(" Zyxwv") - ours.count(" Zyxwv")
    assert worst.gain == 2 * (base.count(" thing") - ours.count(" thing")) < 0


def test_an_old_token_that_is_added_answers_for_its_own_damage():
    base = tokviz.load()
    ours = Tokenizer(edits.with_tokens(base._inner, ["ing"]))
    report = tokviz.gains(ours, base, ["the thing"], ["ing\nthe thing"])
    (token,) = report.tokens
    assert (token.id, token.damaged, token.changed) == (
        base.token_to_id("ing"),
        ["thing"],
        ["thing"],
    )
    assert (token.gain, report.changed_lines) == (base.count(" thing") - ours.count(" thing"), 1)


def test_gains_of_a_long_text_are_those_of_the_whole(made, monkeypatch):
    monkeypatch.setattr("tokviz.engine.encoding.segments._USUAL_LENGTH", 50)
    base, text = tokviz.load(made / "llama.model"), small.CORPUS[:1500]
    ours = tokviz.train([text], base=base, add=30)
    report = tokviz.gains(ours, base, [text], [text])
    assert (report.before, report.after) == (base.count(text), ours.count(text))
    assert report.changed_lines <= report.other_lines == len(regex.findall(r"(?m)^.*\S", text))


def test_gains_need_an_extension(made):
    with pytest.raises(tokviz.TokvizError, match="with more tokens"):
        tokviz.gains(tokviz.load(), tokviz.load(made / "llama.model"), ["text"])
