"""Request bodies that a server must normalize. Their texts are model-written."""

import hashlib
import json
import sys
from pathlib import Path

from tests.support import data

MODELS = ("qwen2.5", "llama3", "mistral-v3", "phi-3-mini")
TEMPLATES = (  # of trl's, each used with Qwen 2.5's vocabulary
    *("qwen3", "qwen3_coder", "qwen3_vl", "qwen3_5_think", "qwen3_instruct_2507"),
    *("gemma3", "glm4moe", "deepseekv3", "llama3_1", "cohere2"),
)


def user(content):
    return {"role": "user", "content": content}


def assistant(content, **more):
    return {"role": "assistant", "content": content, **more}


def tool(name, **more):
    return {"type": "function", "function": {"name": name, **more}}


def after_call(arguments):
    function = {"name": "weather", "arguments": arguments}
    call = {"id": "call00001", "type": "function", "function": function}
    result = {"role": "tool", "tool_call_id": "call00001", "content": PARTS}
    return [user("Weather in Paris?"), assistant(None, tool_calls=[call]), result]


def request(messages=None, **more):
    return {"model": "m", "messages": messages or [user("Hi")], **more}


PARTS = [{"type": "text", "text": "One"}, {"type": "text", "text": "two"}]
CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
WEATHER = tool("weather", description="Get weather", parameters=CITY)
CLOCK = tool("clock", description="Get the time", parameters=CITY)
UNORDERED = {"function": {"parameters": CITY, "extra": 1, "name": "clock"}, "type": "function"}
THOUGHT = [user("One?"), assistant("One.", reasoning_content="I count."), user("Two?")]
CASES = {
    "sampling": request(temperature=0.2, max_tokens=9, stop=["."], stream=False, n=1),
    "parts": request([user(PARTS)]),
    "tools": request(tools=[WEATHER]),
    "tools in another form": request(tools=[UNORDERED, tool("rest", strict=True)]),
    "call": request(after_call('{"city": "Paris"}'), tools=[WEATHER]),
    "broken call": request(after_call('{"city": "Par'), tools=[WEATHER]),
    "developer": request([{"role": "developer", "content": "Be brief."}, user("Hi")]),
    "developer and system": request(
        [{"role": "system", "content": "A"}, {"role": "developer", "content": PARTS}, user("Hi")]
    ),
    "reasoning": request(THOUGHT),
    "ends with an answer": request(THOUGHT[:2]),
    "continued": request(THOUGHT[:2], continue_final_message=True, add_generation_prompt=False),
    "variables": request(chat_template_kwargs={"enable_thinking": False}),
    "misplaced variable": request(enable_thinking=False),
    "effort": request(reasoning_effort="none"),
    "special tokens added": request(add_special_tokens=True),
    "truncated": request(truncate_prompt_tokens=4),
    "completion": {"model": "m", "prompt": "<|begin_of_text|><s>Hi"},
    "bare completion": {"model": "m", "prompt": ["Hi"], "add_special_tokens": False},
    "ids": {"model": "m", "prompt": [500, 600]},
}

THINKING = (
    "{% for m in messages %}{{ m.content }}<|im_end|>{% endfor %}"
    "{% if think_hard is defined %}Think.{% endif %}"
)
OLLAMA = {"think": False, "options": {"num_ctx": 4, "stop": ["</s>"]}}
# For each: the model, the body, and its errors and warnings.
CHECKED = {
    "tools": ("qwen2.5", CASES["tools"], []),
    "parts": ("qwen2.5", CASES["parts"], []),
    "a call": ("qwen2.5", CASES["call"] | {"stop": "<|im_end|>", "temperature": 0.2}, []),
    "a broken call": ("qwen2.5", CASES["broken call"], ["content-dropped"]),
    "plain stops": ("qwen2.5", request(stop=["\n\n", "</tool_call>", "</answer>"]), []),
    "a foreign stop": (
        "qwen2.5",
        request(stop=["<|eot_id|>"], ignore_eos=True, max_tokens=8),
        ["foreign-stop", "ignore-eos"],
    ),
    "a stripped stop": ("qwen2.5", request(stop=["<|im_start|>"]), ["stop-stripped"]),
    "a kept stop": ("qwen2.5", request(stop=["<|im_start|>"], skip_special_tokens=False), []),
    "a stop by id": ("qwen2.5", request(stop=["<|im_start|>"], stop_token_ids=[151644]), []),
    "a long answer": ("qwen2.5", request(max_tokens=1e6), ["context-exceeded"]),
    "a system beside the messages": ("qwen2.5", request(system="Be brief."), ["setting-ignored"]),
    "num_ctx beside the options": ("qwen2.5", request(think=True, num_ctx=9), ["setting-ignored"]),
    "generate": ("qwen2.5", {"model": "m", "system": "Be brief.", "prompt": "Hi"}, []),
    "extra_body": ("qwen2.5", request(extra_body={"top_k": 2}), ["setting-ignored"]),
    "a misplaced variable": (
        "qwen2.5",
        request(think_hard=True, chat_template=THINKING),
        ["setting-ignored"],
    ),
    "ollama": ("qwen2.5", request(**OLLAMA), ["context-exceeded", "foreign-stop"]),
    "sound": ("llama3", request(max_tokens=100), []),
    "sound for ollama": ("llama3", request(options={"num_ctx": 4096}), []),
    "special tokens added": ("llama3", CASES["special tokens added"], ["double-bos"]),
    "a completion": ("llama3", {"model": "m", "prompt": "<|begin_of_text|>Hi"}, ["double-bos"]),
}

THINKS = assistant("<think>\nI count.\n</think>\n\nOne.")
NO_THINKING = {"chat_template_kwargs": {"enable_thinking": False}}
ONE, TWO = [user("One?")], [user("One?"), assistant("One."), user("Two?")]


def dated(day):
    return request([{"role": "system", "content": f"It is 2031-05-{day}."}, user("Hi")])


# For each: trl's template, two inputs, and words of the cause.
PAIRS = {
    "goes on": ("qwen3.jinja", request(ONE), request(TWO), "reuse all of its"),
    "reasoning": (
        "qwen3.jinja",
        {"messages": [*ONE, THINKS]},
        request([*ONE, THINKS, user("Two?")]),
        "The template rewrites history",
    ),
    "no thinking": (
        "qwen3.jinja",
        request(ONE, **NO_THINKING),
        request(TWO, **NO_THINKING),
        "The generation prompt is not how the template opens a finished answer",
    ),
    "edited": (
        "qwen3.jinja",
        request(TWO),
        request([*ONE, assistant("Uno."), user("Two?")]),
        "History was rewritten, in message 2",
    ),
    "trimmed": ("qwen3.jinja", request(TWO), request(TWO[2:]), "has dropped old turns"),
    "salt": ("qwen3.jinja", request(cache_salt="a"), request(), "`cache_salt` differs"),
    "another model": ("qwen3.jinja", request(), request(model="lora"), "can reuse none"),
    "tools": (
        "qwen3.jinja",
        request(tools=[WEATHER, CLOCK]),
        request([user("Bye")], tools=[CLOCK, WEATHER]),
        "The tools are in another order",
    ),
    "a date in a message": ("qwen3.jinja", dated(17), dated(18), "Message 1 holds a date"),
    "a date as a variable": (
        "llama3_1.jinja",
        request(chat_template_kwargs={"date_string": "17 May 2031"}),
        request(chat_template_kwargs={"date_string": "18 May 2031"}),
        "The template writes a date, from `date_string`",
    ),
    "today": ("llama3_2.jinja", request(ONE), request(TWO), "the template writes today's date"),
    "a merge": (
        "qwen3.jinja",
        {"model": "m", "prompt": "It was in the "},
        {"model": "m", "prompt": "It was in the house"},
        "A merge crosses",
    ),
}


def template_source(name):
    path = Path(sys.prefix, "trl/trl/chat_templates", name)
    data.need(path, "trl's templates")
    return path.read_text("utf-8")


def with_template(tok, name):
    return tok.with_chat_template(template_source(name))


def digest(ids):
    return hashlib.sha256(json.dumps(list(map(int, ids))).encode()).hexdigest()[:8]
