"""An offline agent that repeats its whole prompt, so whatever `preload_memory` recalls is in the answer."""

from collections.abc import AsyncGenerator

from google.adk.agents import LlmAgent
from google.adk.models import BaseLlm, LlmRequest, LlmResponse
from google.adk.tools.preload_memory_tool import preload_memory_tool
from google.genai import types


# Where ADK is not installed, mypy sees the base class as Any.
class EchoModel(BaseLlm):  # type: ignore[misc, unused-ignore]
    async def generate_content_async(
        self, llm_request: LlmRequest, stream: bool = False
    ) -> AsyncGenerator[LlmResponse, None]:
        lines = [str(llm_request.config.system_instruction or "")]
        # Recalled memories arrive as an extra user message, not in the instruction.
        for content in llm_request.contents:
            if content.role == "user":
                lines += [part.text for part in content.parts or [] if part.text]
        yield LlmResponse(content=types.Content(role="model", parts=[types.Part(text="\n".join(lines))]))


root_agent = LlmAgent(name="echo", model=EchoModel(model="echo"), instruction="Repeat.", tools=[preload_memory_tool])
