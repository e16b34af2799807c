"""A mock model in four streamed protocols. It calls the tools of a script in turn, then says DONE."""

import json
from http.server import BaseHTTPRequestHandler

DONE = "All tools have answered."
# Claude Code's.
OWN_TOOLS = ("Skill", "Bash")


def model(script, requests):
    """`script` lists (tool, arguments, proof): a tool is done once its proof is in the conversation."""

    class Model(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            requests.append(body)
            protocol = next((reply for path, reply in PROTOCOLS.items() if path in self.path), None)
            is_streamed = body.get("stream") or "alt=sse" in self.path
            if not protocol or not is_streamed:
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for event in protocol(next_call(script, body), f"call_{len(requests)}"):
                name = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
            if protocol is chat:
                self.wfile.write(b"data: [DONE]\n\n")

        def log_message(self, *_):
            pass

    return Model


def next_call(script, body):
    """None when all is done, when the tool is not on offer, or when its one call brought no proof."""
    conversation = json.dumps([body.get(key) for key in ("messages", "input", "contents")])
    for tool, arguments, proof in script:
        if proof not in conversation:
            first = next(iter(arguments.values()))
            word = first[0] if isinstance(first, list) else first
            was_called = (json.dumps(arguments) if tool in OWN_TOOLS else word) in conversation
            return None if was_called else call_of(tool, arguments, body, conversation)
    return None


def call_of(tool, arguments, body, conversation):
    offers = {offer["name"]: offer for offer in offered(body.get("tools", []))}
    for name, offer in offers.items():
        if name.endswith(tool) and ("searxng" in str(offer) or name in OWN_TOOLS):
            return {**offer, "arguments": arguments}
    # Claude Code and Qwen Code give only a tool's name, until the model asks for the rest.
    name, finder = f"mcp__searxng__{tool}", offers.get("ToolSearch") or offers.get("tool_search")
    if not finder or name not in conversation:
        return None
    if f"select:{name}" not in conversation:
        return {**finder, "arguments": {"query": f"select:{name}"}}
    call = {"name": name, "arguments": arguments}
    return {"name": "tool_call", "arguments": call} if "tool_call" in offers else call


def offered(tools):
    for tool in tools:
        if tool.get("type") == "namespace":
            yield from ({"name": inner["name"], "namespace": tool["name"]} for inner in tool["tools"])
        else:
            for inner in tool.get("functionDeclarations", [tool.get("function", tool)]):
                yield {"name": inner.get("name", "")}


def messages(call, call_id):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{call_id}", "type": "message", "role": "assistant", "model": "mock", "content": []}
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": DONE}
    if call:
        block = {"type": "tool_use", "id": call_id, "name": call["name"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call["arguments"])}
    yield {"type": "message_start", "message": {**message, "usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage}
    yield {"type": "message_stop"}


def responses(call, call_id):
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": DONE}]}
    if call:
        item = {**call, "type": "function_call", "call_id": call_id, "arguments": json.dumps(call["arguments"])}
    yield {"type": "response.created", "response": {"id": call_id}}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": call_id}}


def gemini(call, _):
    part = {"functionCall": {"name": call["name"], "args": call["arguments"]}} if call else {"text": DONE}
    yield {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}


def chat(call, call_id):
    delta = {"content": DONE}
    if call:
        function = {"name": call["name"], "arguments": json.dumps(call["arguments"])}
        delta = {"tool_calls": [{"index": 0, "id": call_id, "type": "function", "function": function}]}
    chunk = {"id": call_id, "object": "chat.completion.chunk", "created": 0, "model": "mock"}
    yield {**chunk, "choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]}
    yield {**chunk, "choices": [{"index": 0, "delta": {}, "finish_reason": "tool_calls" if call else "stop"}]}


PROTOCOLS = {"/messages": messages, "/responses": responses, "GenerateContent": gemini, "/chat/completions": chat}
