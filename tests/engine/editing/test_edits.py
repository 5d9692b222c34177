import pytest

import tokviz
from tests.support import compare, small, texts
from tokviz.engine.editing.changes import changes


def without(tok, spelling):
    return tok.without_tokens([spelling])


@pytest.mark.parametrize("kind", small.KINDS)
def test_added_tokens_are_those_of_tokenizers(made, kind):
    tokens = ["New York", "ell", "the", "<tag>", "ell"]
    ours = tokviz.load(made / f"{kind}.json").with_tokens(tokens)
    theirs = compare.theirs_from(made / f"{kind}.json")
    theirs.add_tokens(tokens)
    for text in ("hello in New York, then <tag>", *texts.AWKWARD):
        assert ours.encode(text).ids.tolist() == theirs.encode(text).ids


@pytest.mark.parametrize("as_llama2", [False, True])
def test_a_word_that_tokenizers_finds_only_after_a_space_is_named(made, as_llama2):
    theirs = compare.theirs_from(made / "fallback.json")
    if as_llama2:
        theirs.normalizer = pytest.importorskip("tokenizers").normalizers.Prepend("▁")
    tok = tokviz.load(theirs)
    theirs.add_tokens(["Zyzzy"])
    said = " ".join(changes(tok._inner, tok.with_tokens(["Zyzzy"])._inner))
    missed = theirs.token_to_id("Zyzzy") not in theirs.encode("(Zyzzy)").ids
    assert ("at the start of a text or after a space" in said) == missed == as_llama2


def test_ends_follow_the_roles(made):
    tok = tokviz.load(made / "bytes.json")
    word, end, new = tok.encode("a").ids.tolist(), tok.token_to_id("<|endoftext|>"), tok.vocab_size
    with pytest.raises(tokviz.TokvizError, match="role bos"):
        tok.with_ends(bos=True)
    both = tok.with_roles(bos="<|endoftext|>").with_ends(bos=True).with_ends(eos=True)
    assert both.encode("a").ids.tolist() == [end, *word, end]
    assert both.with_roles(bos="<s>").encode("a").ids.tolist() == [new, *word, end]
    assert both.with_ends(bos=False).encode("a").ids.tolist() == [*word, end]
    assert both.with_roles(pad=None, eos=end).roles == both.roles | {"pad": None}
    assert tok.encode("a").ids.tolist() == word


def test_an_encoder_keeps_the_form_of_its_pairs(made):
    tok = tokviz.load(made / "wordpiece.json")
    again = tok.with_ends(bos=False, eos=False).with_ends(bos=True, eos=True)
    expected = compare.theirs_from(made / "wordpiece.json").encode("a", "b")
    assert again.encode("a", "b").ids.tolist() == expected.ids
    assert again.encode("a", "b").type_ids.tolist() == expected.type_ids


@pytest.mark.parametrize("roles", [{"start": "<s>"}, {"bos": 10**6}, {"bos": ""}, {"bos": True}])
def test_bad_roles_are_refused(made, roles):
    with pytest.raises(tokviz.TokvizError):
        tokviz.load(made / "bytes.json").with_roles(**roles)


@pytest.mark.parametrize("base", ["bytes.json", "fallback.json", "llama.model", "small.tiktoken"])
def test_ids_in_any_base_spell_the_same_bytes(made, base):
    old = compare.load_quietly(made / base)
    new = tokviz.load(made / "bytes.json").with_tokens(["two words", "ሰላም"])
    mapped = new.ids_in(old)
    assert len(mapped) == new.vocab_size
    for token_id, ids in enumerate(mapped):
        assert b"".join(map(old.token_bytes, ids)) == new.token_bytes(token_id)


def test_a_new_token_maps_to_its_pieces_under_the_old_model(made):
    old, theirs = tokviz.load(made / "bytes.json"), compare.theirs_from(made / "bytes.json")
    new = tokviz.train(["quartz zebras vex jumpy dwarves " * 9], old.vocab_size + 9, base=old)
    mapped = new.ids_in(old)
    assert mapped[: old.vocab_size] == [[i] for i in range(old.vocab_size)]
    for token_id in range(old.vocab_size, new.vocab_size):
        assert mapped[token_id] == [t.id for t in theirs.model.tokenize(new.id_to_token(token_id))]


def test_a_continuation_maps_to_continuations(made):
    tok = tokviz.load(made / "wordpiece.json")
    letters = without(tok, "##ing")
    pieces = list(map(letters.id_to_token, tok.ids_in(letters)[tok.token_to_id("##ing")]))
    assert all(piece.startswith("##") for piece in pieces)
    assert "".join(pieces).replace("##", "") == "ing"


def test_removing_tokens(made):
    tok = tokviz.load(made / "bytes.json").with_tokens(["one two", "ing"]).with_roles(pad="<pad>")
    size = tok.vocab_size
    assert without(tok, "<pad>").roles["pad"] is None
    assert without(tok, "one two").roles["pad"] == size - 2
    assert without(tok, "ing").token_to_id("ing") == tok.token_to_id("ing")
    fewer = without(tokviz.load(made / "bytes.json"), "Ġt")
    assert fewer.token_to_id("Ġthe") is None
    assert fewer.decode(fewer.encode(small.CORPUS).ids) == small.CORPUS
    for edited, token, words in (
        (tok, "a", "alphabet"),
        (tok.with_ends(eos=True), "<|endoftext|>", "around each text"),
        (tokviz.load(made / "wordpiece.json"), "[UNK]", "unknown text"),
    ):
        with pytest.raises(tokviz.TokvizError, match=words):
            without(edited, token)


def test_changes_are_listed_plainly(made):
    tok = tokviz.load(made / "bytes.json")
    new = tok.with_roles(bos="<s>").with_ends(bos=True).with_tokens(["ing"]).with_chat_template("x")
    assert changes(tok._inner, tok._inner) == []
    assert changes(tok._inner, new._inner) == [
        "1 token added: <s> (900).",
        f"ing ({tok.token_to_id('ing')}) is now an added token.",
        "The bos token is <s> (900), and was nothing.",
        "Before each text goes <s> (900), in place of nothing.",
        "The chat template was added.",
    ]
    pruned = changes(new._inner, new.pruned(["a"], 890)._inner)
    assert [sentence.split()[:3] for sentence in pruned[:1]] == [["11", "tokens", "removed:"]]
    assert all("renumbered" in sentence for sentence in pruned[1:])


def test_a_template_must_parse(made):
    tok = tokviz.load(made / "bytes.json")
    marked = tok.with_chat_template("{%- generation %}{{ messages[0].content }}{% endgeneration %}")
    assert marked.render_chat([{"role": "user", "content": "Hi"}]) == "Hi"
    with pytest.raises(tokviz.TokvizError, match="Line 2"):
        tok.with_chat_template("a\n{% if %}")
