"""Fake models for the hosts in check_hosts.py. Each makes the given tool calls in turn, and then answers."""

import fcntl
import json
import re
import socket
import struct
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_SET_INTERFACE_FLAGS, _UP = 0x8914, 1


def start_loopback():
    """Bring up the loopback, which in a new network namespace is the only interface, and is down."""
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "this must run without a network"
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))


@contextmanager
def model(steps, answer):
    """Serve Anthropic's, OpenAI's and Google's APIs on the loopback. Yield the address, and the requests so far.

    A step is a tool's name and its arguments, or a text for a tool that takes free text.
    A text alone is an answer, and a function is given the request and returns the step.
    """
    waiting, requests = list(steps), []
    apis = {"messages": _message, "completions": _completion, "responses": _response, "streamGenerateContent": _parts}

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = self.rfile.read(int(self.headers["Content-Length"])).decode()
            api = apis.get(re.split("[/:]", self.path.partition("?")[0])[-1])
            if api is None:
                return self.send_error(404)
            requests.append(request)
            # A request without tools is the host's own, such as for a title.
            step = waiting.pop(0) if waiting and _offers_tools(json.loads(request)) else None
            step = step(request) if callable(step) else step
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for event in api(len(requests), *((None, step) if isinstance(step, str) else (step, answer))):
                name = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
            self.wfile.write(b"data: [DONE]\n\n" if api is _completion else b"")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()


def codex_step(tool, arguments):
    """Return a call as Codex's default model makes it: inside a script, which prints no status."""
    return "exec", f"const result = await tools.{tool}({json.dumps(arguments)}); text(result.output ?? result);"


def _remarks(step):
    """Return what the model says before a call, which is a step's third item if it has one."""
    return step[2:] if step else ()


def _offers_tools(request):
    return request.get("tools") or any(item.get("type") == "additional_tools" for item in request.get("input", ()))


def _message(number, step, answer):
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": answer}
    if step:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": step[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step[1])}
    usage = {"input_tokens": 1, "output_tokens": 1}
    opening = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "scripted", "content": []}
    blocks = [({"type": "text", "text": ""}, {"type": "text_delta", "text": text}) for text in _remarks(step)]
    return [
        {"type": "message_start", "message": {**opening, "usage": usage}},
        *(
            {"type": f"content_block_{moment}", "index": index, **fields}
            for index, (block, delta) in enumerate([*blocks, (block, delta)])
            for moment, fields in (("start", {"content_block": block}), ("delta", {"delta": delta}), ("stop", {}))
        ),
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if step else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def _completion(number, step, answer):
    delta = {"content": answer}
    if step:
        function = {"name": step[0], "arguments": json.dumps(step[1])}
        delta = {"tool_calls": [{"index": 0, "id": f"call_{number}", "type": "function", "function": function}]}
        delta["content"] = "".join(_remarks(step)) or None
    chunk = {"id": f"chat_{number}", "object": "chat.completion.chunk", "created": 1, "model": "scripted"}
    ending = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if step else "stop"}
    return [
        {**chunk, "choices": [{"index": 0, "delta": {"role": "assistant", **delta}, "finish_reason": None}]},
        {**chunk, "choices": [ending], "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}},
    ]


def _response(number, step, answer):
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": answer}]}
    if step and isinstance(step[1], str):
        item = {"type": "custom_tool_call", "call_id": f"call_{number}", "name": step[0], "input": step[1]}
    elif step:
        item = {"type": "function_call", "call_id": f"call_{number}", "name": step[0], "arguments": json.dumps(step[1])}
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    return [
        {"type": "response.created", "response": {"id": f"resp_{number}"}},
        *(_response(f"{number}_remark", None, text)[1] for text in _remarks(step)),
        {"type": "response.output_item.done", "item": {"id": f"item_{number}", **item}},
        {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}},
    ]


def _parts(number, step, answer):
    part = {"functionCall": {"name": step[0], "args": step[1]}} if step else {"text": answer}
    parts = [*({"text": text} for text in _remarks(step)), part]
    return [{"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}]}]
