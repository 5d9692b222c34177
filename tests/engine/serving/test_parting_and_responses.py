"""Where two inputs part and why, and the tokens of a response."""

import json
import math
from os.path import commonprefix

import pytest

import tokviz
from tests.support.commands import run
from tests.support.compare import auto_tokenizer
from tests.support.request_cases import PAIRS, assistant, request, user, with_template

TOK = tokviz.load()
HELLO, WORLD = TOK.encode("the cat").ids.tolist()[:1], TOK.encode(" and").ids.tolist()
END = TOK.token_to_id("<|im_end|>")


def chat(tmp_path, source, *bodies):
    paths = [tmp_path / f"{number}.json" for number in range(len(bodies))]
    for path, body in zip(paths, bodies, strict=True):
        path.write_text(body if isinstance(body, str) else json.dumps(body))
    status, printed, said = run("chat", source, *paths, "--json", "--loader=file")
    assert status < 2, said
    assert run("chat", source, *paths, "--loader=file")[0] == status
    return json.loads(printed)


@pytest.mark.parametrize("name", PAIRS)
def test_the_shared_length_and_its_cause(name, real, tmp_path):
    template, first, second, cause = PAIRS[name]
    theirs = auto_tokenizer()
    source = with_template(TOK, template)._inner.meta.chat_templates["default"]

    def their_ids(body):
        if "prompt" in body:
            return theirs.encode(body["prompt"])
        options = body.get("chat_template_kwargs", {}) | {"tools": body.get("tools")}
        options |= {"chat_template": source, "add_generation_prompt": "model" in body}
        return theirs.apply_chat_template(body["messages"], return_dict=False, **options)

    own = ({"chat_template": source} | body for body in (first, second))
    result = chat(tmp_path, real / "hf/qwen2.5", *own)
    assert result["shared"] == len(commonprefix([their_ids(first), their_ids(second)]))  # noqa: RUF071
    assert cause in result["cause"]


def test_an_answer_that_is_encoded_anew_can_get_other_ids(tmp_path):
    prompt = TOK.encode_request(request()).ids.tolist()
    spelled_out = [TOK.token_to_id(letter) for letter in "the"]
    response = {"prompt_token_ids": prompt, "choices": [{"token_ids": [*spelled_out, END]}]}
    result = chat(tmp_path, "starter", response, request([user("Hi"), assistant("the"), user("?")]))
    assert result["shared"] == len(prompt)
    assert "The text is the same there, but it is cut differently" in result["cause"]


def scored(text, logprob):
    return {"token": text, "logprob": logprob, "bytes": list(text.encode())}


SCORES = [scored("the", -0.1), scored(" and", -3)]
CHUNKS = [{"choices": [{"delta": {}, "logprobs": {"content": [each]}}]} for each in SCORES]
CUT_OFF = {"choices": [{"delta": {}, "finish_reason": "length"}]}


@pytest.mark.parametrize(
    "response",
    [
        {"choices": [{"logprobs": {"content": SCORES}, "finish_reason": "length"}]},
        {
            "choices": [
                {
                    "logprobs": {
                        "tokens": ["the", f"token_id:{WORLD[0]}"],
                        "token_logprobs": [-0.1, -3],
                    },
                    "finish_reason": "length",
                }
            ]
        },
        {
            "message": assistant("the and"),
            "done": True,
            "done_reason": "length",
            "logprobs": SCORES,
        },
        "".join(f"data: {json.dumps(each)}\n\n" for each in (*CHUNKS, CUT_OFF)) + "data: [DONE]\n",
    ],
    ids=["chat", "completion", "ollama", "stream"],
)
def test_logprobs_in_every_form(response, tmp_path):
    result = chat(tmp_path, "starter", response)
    assert (result["text"], result["ids"], result["findings"]) == ("the and", HELLO + WORLD, [])
    assert result["probabilities"] == [math.exp(-0.1), math.exp(-3)]
    assert "cut off by max_tokens" in result["read_as"]


@pytest.mark.parametrize(
    ("choice", "ending"),
    [
        ({"token_ids": [*HELLO, END]}, "The model ended it, with its end token `<|im_end|>`"),
        ({"token_ids": HELLO, "stop_reason": "e"}, "at the stop string `e`"),
        ({"token_ids": HELLO, "stop_reason": HELLO[0]}, "at the stop id `the`"),
        ({"token_ids": HELLO, "finish_reason": None}, "does not say why"),
    ],
)
def test_why_a_response_ended(choice, ending, tmp_path):
    result = chat(tmp_path, "starter", {"choices": [{"finish_reason": "stop"} | choice]})
    assert ending in result["read_as"]


@pytest.mark.parametrize(
    "choice",
    [
        {"token_ids": HELLO, "message": assistant("Good day")},
        {"token_ids": [150_000]},
        {"logprobs": {"content": [scored("antidisestablishment", -1)]}},
    ],
)
def test_another_models_response_is_told(choice, tmp_path):
    findings = chat(tmp_path, "starter", {"choices": [choice]})["findings"]
    assert [each["rule"] for each in findings] == ["foreign-ids"]


def test_a_training_row_of_any_form_is_compared_with_a_request(tmp_path):
    row = {"instruction": "Hi", "output": "Hello"}
    assert chat(tmp_path, "starter", row, request())["shared"] == len(TOK.encode_request(request()))


@pytest.mark.parametrize("parts", [["", " 😊"], ["\ufffd", "\ufffd"]])
def test_the_parts_of_a_character_get_no_id_and_no_alarm(parts, tmp_path):
    content = [scored(text, -1) for text in ("the", *parts)]
    result = chat(tmp_path, "starter", {"choices": [{"logprobs": {"content": content}}]})
    assert (result["ids"], result["findings"]) == ([*HELLO, None, None], [])


def test_another_image_is_a_cache_miss(tmp_path):
    images = ({"type": "image_url", "image_url": {"url": name}} for name in "ab")
    bodies = (request([user([image, {"type": "text", "text": "Hi"}])]) for image in images)
    assert "the media of message 1 differ" in chat(tmp_path, "starter", *bodies)["cause"]
