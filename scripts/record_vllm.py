"""Has vLLM's own renderer make the prompt of each test request, and records a digest of its ids.

Usage: python -m scripts.record_vllm DATA MODEL TEMPLATES

Run it with a Python that has vLLM 0.36; it needs no GPU. MODEL is any small model's folder, for its
config, and TEMPLATES is trl's folder `chat_templates`. The record goes to tests/recorded/vllm.json.
"""

import asyncio
import copy
import json
import shutil
import sys
import tempfile
from pathlib import Path
from unittest import mock

from vllm.config import DeviceConfig, ModelConfig, VllmConfig
from vllm.entrypoints.openai.chat_completion.protocol import ChatCompletionRequest
from vllm.entrypoints.openai.completion.protocol import CompletionRequest
from vllm.platforms import current_platform
from vllm.renderers import renderer_from_config
from vllm.renderers.online_renderer import OnlineRenderer

from tests.support.request_cases import CASES, MODELS, TEMPLATES, digest

RECORD = Path(__file__).parent.parent / "tests/recorded/vllm.json"


async def digests(model: str, tokenizer: Path) -> dict[str, str | None]:
    """Gives each case's digest, or None if vLLM refuses it."""
    config = ModelConfig(model=model, tokenizer=str(tokenizer), tokenizer_mode="hf")
    with mock.patch.object(type(current_platform), "check_and_update_config"):  # no engine is run
        renderer = renderer_from_config(VllmConfig(config, device_config=DeviceConfig("cpu")))
    server = OnlineRenderer(config, renderer, request_logger=None)
    found: dict[str, str | None] = {}
    for name, body in copy.deepcopy(CASES).items():
        try:
            if "messages" in body:
                body["tool_choice"] = "none"  # which needs no parser, and still offers the tools
                _, (prompt,) = await server.render_chat(ChatCompletionRequest(**body))
            else:
                (prompt,) = await server.render_completion(CompletionRequest(**body))
            found[name] = digest(prompt["prompt_token_ids"])
        except Exception as error:
            print(tokenizer.name, name, error, file=sys.stderr)
            found[name] = None
    return found


def main(data: Path, model: str, templates: Path) -> None:
    record = {name: asyncio.run(digests(model, data / "hf" / name)) for name in MODELS}
    with tempfile.TemporaryDirectory() as scratch:
        for name in TEMPLATES:
            folder = shutil.copytree(data / "hf/qwen2.5", Path(scratch, name))
            shutil.copy(templates / f"{name}.jinja", folder / "chat_template.jinja")
            record[f"{name}.jinja"] = asyncio.run(digests(model, folder))
    RECORD.write_text(json.dumps(record, indent=1) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]))
