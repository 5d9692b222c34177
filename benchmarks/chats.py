import random
import statistics

from benchmarks.measure import DATA, Row, english, fresh, seconds

QWEN = DATA / "hf" / "qwen2.5"
COUNT = 5000


def _chats(count, size):
    text, draw = english(3_000_000), random.Random(0)

    def message(role):
        start = draw.randrange(len(text) - size)
        return {"role": role, "content": text[start : start + size].strip()}

    return [list(map(message, ("user", "assistant") * 2)) for _ in range(count)]


def _check_in_bulk():
    import tokviz
    from tokviz.engine.chat.chat import Chat
    from tokviz.engine.doctor.diagnosis import check_inputs
    from tokviz.engine.model_input.prompt import prompt_of

    tokenizer, chats = tokviz.load(QWEN)._inner, _chats(COUNT, 280)

    def work():
        for start in range(0, COUNT, 500):
            some = chats[start : start + 500]
            check_inputs(tokenizer, [prompt_of(None, Chat.of(each), None, None) for each in some])

    return seconds(work)


def _apply_chat_template():
    from transformers import AutoTokenizer

    tokenizer, chats = AutoTokenizer.from_pretrained(QWEN), _chats(COUNT, 280)
    return seconds(lambda: [tokenizer.apply_chat_template(each) for each in chats])


def _diagnose_again():
    import tokviz

    tok, chats = tokviz.load(QWEN), _chats(21, 60)
    times = [seconds(lambda each=each: tokviz.diagnose(tok, messages=each)) for each in chats]
    return statistics.median(times[1:])


def chats():
    work = f"Masks and all input rules for {COUNT:,} chats with Qwen 2.5, in one process"
    yield Row(work, fresh(_check_in_bulk), "apply_chat_template", fresh(_apply_chat_template))
    yield Row(
        "`diagnose` on a short chat, after the first call", fresh(_diagnose_again), "limit", 0.03
    )


BENCHMARKS = (chats,)
