"""The system's Firefox, over WebDriver BiDi. Playwright drives only a Firefox of its own."""

import json
import os
import re
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from itertools import count

import pytest
from websockets.sync.client import connect


class Tab:
    def __init__(self, socket):
        self._socket, self._numbers, self._errors = socket, count(), []
        self._send("session.new", capabilities={})
        self._send("session.subscribe", events=["log.entryAdded"])
        self._context = self._send("browsingContext.create", type="tab")["context"]

    def open(self, file, viewport):
        self._send("browsingContext.setViewport", context=self._context, viewport=viewport)
        self._send(
            "browsingContext.navigate", context=self._context, url=file.as_uri(), wait="complete"
        )

    def evaluate(self, expression):
        """Fails if the page has logged an error."""
        answer = self._send(
            "script.evaluate",
            expression=f"(async () => JSON.stringify(await ({expression})))()",
            target={"context": self._context},
            awaitPromise=True,
        )
        assert (answer["type"], self._errors) == ("success", []), answer
        return json.loads(answer["result"]["value"])

    def type(self, selector, text):
        self.evaluate(f"document.querySelector({selector!r}).focus() ?? null")
        keys = [{"type": move, "value": key} for key in text for move in ("keyDown", "keyUp")]
        keyboard = {"type": "key", "id": "keyboard", "actions": keys}
        self._send("input.performActions", context=self._context, actions=[keyboard])

    def _send(self, method, **params):
        number = next(self._numbers)
        self._socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (message := json.loads(self._socket.recv(timeout=120))).get("id") != number:
            if message["params"]["level"] == "error":
                self._errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]


@contextmanager
def firefox(profile):
    executable = shutil.which("firefox-esr") or shutil.which("firefox")
    if executable is None:
        pytest.skip("firefox is not on PATH; install it to run this test")
    options = ["--headless", "--offline", "--profile", profile, "--remote-debugging-port", "0"]
    log = profile / "output.log"
    with (
        log.open("w") as output,
        subprocess.Popen(
            [executable, *options], stdout=output, stderr=output, start_new_session=True
        ) as process,
    ):
        try:
            while not (address := re.search(r"ws://127\.0\.0\.1:\d+(?=\s)", log.read_text())):
                assert process.poll() is None, log.read_text()
                time.sleep(0.1)
            with connect(f"{address[0]}/session", proxy=None, max_size=None) as socket:
                yield Tab(socket)
        finally:
            # Asked politely, it sometimes never ends.
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
