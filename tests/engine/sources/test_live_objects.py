"""Other libraries' tokenizers, as a script has left them. Expected ids are the objects' own."""

import json

import pytest
import sentencepiece
import tiktoken
import tokenizers
from transformers import PreTrainedTokenizerFast

import tokviz
from tests.support import compare, folders, small
from tokviz.engine.equivalence.probes import AWKWARD
from tokviz.engine.formats.schema.json_nodes import JsonNode
from tokviz.engine.sources.cross_check import cross_check
from tokviz.engine.tokenizer.tokenizer import DEFAULT_OPTIONS
from tokviz.workspace.tokenizer_entries import entry_of, read_embedded

TEXTS = [*AWKWARD, *small.LINES[::4], "a <new> b<new>", "<unk>", "x<|endoftext|>", "<s>a</s>"]


def of_transformers(made):
    live = PreTrainedTokenizerFast(tokenizer_file=str(made / "bytes.json"))
    live.add_special_tokens({"bos_token": "<new>", "eos_token": "<|endoftext|>"})
    live.pad_token, live.add_bos_token = live.eos_token, True
    live.chat_template = "{{ bos_token }}{{ messages[0].content }}{{ pad_token }}"
    return live, live.encode


def of_tokenizers(made):
    live = compare.theirs_from(made / "unigram.json")
    live.normalizer = tokenizers.normalizers.Lowercase()
    live.add_tokens([tokenizers.AddedToken("<new>", lstrip=True)])
    live.encode_special_tokens = True
    return live, lambda text: live.encode(text).ids


def of_tiktoken(made):
    ranks, specials = small.ranks(made), {"<new>": 2000}
    live = tiktoken.Encoding(
        "own", pat_str=r"\S+|\s", mergeable_ranks=ranks, special_tokens=specials
    )
    return live, lambda text: live.encode(text, allowed_special="all")


def of_sentencepiece(made):
    live = sentencepiece.SentencePieceProcessor(str(made / "unigram.model"), add_eos=True)
    return live, live.encode


@pytest.mark.parametrize("make", [of_transformers, of_tokenizers, of_tiktoken, of_sentencepiece])
@pytest.mark.filterwarnings("error::tokviz.TokvizWarning")
def test_ids_are_the_object_s_own_also_after_a_workspace(make, made):
    live, encode = make(made)
    ours = tokviz.load(live)._inner
    stored = read_embedded(JsonNode(json.loads(json.dumps(entry_of(ours)))))
    for text in TEXTS:
        assert ours.encode(text).ids.tolist() == encode(text), text
        assert stored.encode(text).ids.tolist() == encode(text), text
    assert cross_check(stored, " ".join(TEXTS), DEFAULT_OPTIONS, None).same is not False


def test_roles_and_template_are_as_the_script_set_them(made):
    live, chat = of_transformers(made)[0], [{"role": "user", "content": "Hi"}]
    ours = tokviz.load(live)
    assert (ours.roles["bos"], ours.roles["pad"]) == (live.bos_token_id, live.pad_token_id)
    assert ours.render_chat(chat) == live.apply_chat_template(chat, tokenize=False)
    assert "pad-is-eos" in {each.rule for each in tokviz.diagnose(live)}


def test_stop_ids_come_from_the_folder_that_it_was_loaded_from(made, tmp_path):
    folders.model_folder(tmp_path, made / "bytes.json", {})
    (tmp_path / "generation_config.json").write_text('{"eos_token_id": [0, 7]}')
    live = PreTrainedTokenizerFast.from_pretrained(tmp_path)
    assert tokviz.load(live)._inner.meta.stop_ids == (0, 7)


def test_the_object_is_left_as_it_was(made):
    live = of_transformers(made)[0]
    live.backend_tokenizer.enable_truncation(5)
    before = live.backend_tokenizer.to_str()
    tokviz.load(live)
    assert live.backend_tokenizer.to_str() == before


def test_a_class_that_does_more_than_its_pipeline_gets_no_tick(made):
    class Shouting(PreTrainedTokenizerFast):
        def __call__(self, text, **options):
            return super().__call__(text.upper(), **options)

    with pytest.warns(tokviz.TokvizWarning, match="Shouting does more than its pipeline"):
        ours = tokviz.load(Shouting(tokenizer_file=str(made / "bytes.json")))
    assert cross_check(ours._inner, "a", DEFAULT_OPTIONS, None).same is None


def test_what_cannot_be_read_is_refused(made):
    live = compare.theirs_from(made / "bytes.json")
    live.normalizer = tokenizers.normalizers.Normalizer.custom(object())
    with pytest.raises(tokviz.TokvizError, match="written in Python"):
        tokviz.load(live)
    with pytest.raises(tokviz.TokvizError, match="not a BPE"):
        tokviz.load(tokenizers.models.BPE())
    with pytest.raises(tokviz.TokvizError, match="not the class Tokenizer itself"):
        tokviz.load(tokenizers.Tokenizer)


def test_a_loader_is_refused_for_an_object_that_it_did_not_build(made):
    for other in (tokviz.load(made / "bytes.json"), of_tokenizers(made)[0]):
        with pytest.raises(tokviz.TokvizError, match="Leave out `loader`"):
            tokviz.load(other, loader="transformers")
    live, encode = of_transformers(made)
    assert tokviz.load(live, loader="transformers").encode("a").ids.tolist() == encode("a")


def test_a_pipeline_s_ids_are_not_given_as_those_of_a_class_that_does_more(made):
    file = tokviz.load(made / "bytes.json")._inner
    built = tokviz.load(of_transformers(made)[0])._inner.with_metadata(unread="It does more.")
    verdict = cross_check(file, "a", DEFAULT_OPTIONS, None, built)
    assert verdict.message.startswith("the pipeline of transformers")
    assert verdict.detail.startswith("It does more.")
