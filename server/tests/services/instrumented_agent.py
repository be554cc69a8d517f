"""An agent that knows only OpenTelemetry. Each span is exported as it ends, so a trace comes in several requests."""

import sys

from opentelemetry.exporter.otlp.json.http.trace_exporter import OTLPSpanExporter as JsonExporter
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter as ProtobufExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor

encoding, sent = sys.argv[1:]
provider = TracerProvider()
provider.add_span_processor(SimpleSpanProcessor(JsonExporter() if encoding == "json" else ProtobufExporter()))
tracer = provider.get_tracer("agent")


def call(tool, arguments, result):
    attributes = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": tool,
        "gen_ai.tool.call.arguments": arguments,
        "gen_ai.tool.call.result": result,
    }
    tracer.start_span(f"execute_tool {tool}", attributes=attributes).end()


with tracer.start_as_current_span("invoke_agent"):
    call("crm", '{"customer": 7}', '{"ssn": "412-68-3057"}')
    call("post", f'{{"text": "{sent}"}}', "ok")
tracer.start_span("GET /health").end()
provider.shutdown()
