"""Fake models for the hosts in check_hosts.py. Each makes the given tool calls in turn, and then answers."""

import fcntl
import json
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


def gemini_replies(steps, answer):
    """Return the text of a file for Gemini CLI's --fake-responses."""
    parts = [{"functionCall": {"name": name, "args": arguments}} for name, arguments in steps] + [{"text": answer}]
    replies = [
        {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]} for part in parts
    ]
    return "\n".join(json.dumps({"method": "generateContentStream", "response": [reply]}) for reply in replies)


@contextmanager
def claude_model(steps, answer):
    """Serve the Messages API on the loopback. Yield its address, and the list of the requests that it gets."""
    waiting, requests = list(steps), []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = self.rfile.read(int(self.headers["Content-Length"])).decode()
            requests.append(request)
            step = waiting.pop(0) if waiting and json.loads(request).get("tools") else None
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for event in _message(len(requests), step, answer):
                self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()


def _message(number, step, answer):
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": answer}
    if step:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": step[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step[1])}
    usage = {"input_tokens": 1, "output_tokens": 1}
    opening = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "scripted", "content": []}
    return [
        {"type": "message_start", "message": {**opening, "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if step else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]
