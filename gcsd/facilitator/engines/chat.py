"""Streaming a chat completion from an endpoint, with every failure put in words that hold no key."""

import re
import threading
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import Any

import httpx2
import openai

from gcsd.facilitator.engines.endpoints import Endpoint
from gcsd.facilitator.reply import CutOff
from gcsd.wording import GcsdError

CONNECT_SECONDS = 10
# The library adds headers from OPENAI_* variables, which were set for some other service. Only these go out.
SENT_HEADERS = {"host", "accept", "accept-encoding", "content-type", "content-length", "user-agent"}


class Passing(GcsdError):
    """A failure that waiting may cure."""

    def __init__(self, en: str, zh: str, retry_after: float | None = None) -> None:
        super().__init__(en, zh)
        self.retry_after = retry_after


def _retry_after(response: httpx2.Response) -> float | None:
    try:
        return max(0.0, float(response.headers["retry-after"]))
    except (KeyError, ValueError):
        return None


class Chat:
    def __init__(self, endpoint: Endpoint, seconds: float) -> None:
        """An answer is given up after `seconds` of silence, and also `seconds` after it began."""
        self.endpoint, self._seconds = endpoint, seconds
        self._refused: set[str] = set()
        self._client = openai.OpenAI(
            base_url=endpoint.url,
            api_key="set by _sign",
            max_retries=0,
            timeout=httpx2.Timeout(seconds, connect=CONNECT_SECONDS),
            # A redirect would send the conversation to an address that nobody chose.
            http_client=openai.DefaultHttpxClient(follow_redirects=False, event_hooks={"request": [self._sign]}),
        )

    def _sign(self, request: httpx2.Request) -> None:
        for header in set(request.headers) - SENT_HEADERS:
            del request.headers[header]
        if self.endpoint.key:
            request.headers["authorization"] = f"Bearer {self.endpoint.key}"

    def stream(self, messages: list[dict[str, str]], **settings: Any) -> Generator[str, None, None]:
        """The answer, without a reasoning model's thoughts. Raises `CutOff` at the token limit."""
        finished, text, given, late = None, "", 0, threading.Event()
        with self._explaining(late), self._open(messages, settings) as chunks, self._time_limit(chunks, late):
            for chunk in chunks:
                for choice in chunk.choices or ():
                    finished = choice.finish_reason or finished
                    text += (choice.delta and choice.delta.content) or ""
                if len(answer := _after_thoughts(text)) > given:
                    yield answer[given:]
                    given = len(answer)
            if not finished:
                raise EOFError
        if finished in ("length", "content_filter"):
            raise CutOff

    def _open(self, messages: Any, settings: dict[str, Any]) -> Any:
        """Services differ in the settings that they take, and say which one they refuse."""
        while True:
            sent = {name: value for name, value in settings.items() if name not in self._refused}
            if "max_tokens" in self._refused and "max_completion_tokens" not in self._refused:
                sent["max_completion_tokens"] = settings["max_tokens"]
            try:
                return self._client.chat.completions.create(
                    model=self.endpoint.model, messages=messages, stream=True, **sent
                )
            except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
                if not (named := [name for name in sent if name in error.message]):
                    raise
                self._refused.update(named)

    @contextmanager
    def _time_limit(self, chunks: Any, late: threading.Event) -> Iterator[None]:
        """A server that sends keep-alive comments and nothing else is never silent."""

        def give_up() -> None:
            late.set()
            chunks.close()

        timer = threading.Timer(self._seconds, give_up)
        timer.daemon = True
        timer.start()
        try:
            yield
        finally:
            timer.cancel()

    @contextmanager
    def _explaining(self, late: threading.Event) -> Iterator[None]:
        name = self.endpoint.name
        # Each is raised `from None`: the library's own error may quote the key, and tracebacks are logged.
        try:
            yield
        except openai.APIStatusError as error:
            raise self._refusal(error) from None
        except (openai.APIError, httpx2.HTTPError, httpx2.StreamError, EOFError, ValueError, AttributeError) as error:
            if late.is_set() or isinstance(error, openai.APITimeoutError | httpx2.TimeoutException):
                raise Passing(
                    f"{name} did not answer in time (the limit is {self._seconds:g} seconds). "
                    "Try again, or choose another model.",
                    f"{name} 未有及時回應（上限為 {self._seconds:g} 秒）。請再試，或改選另一個模型。",
                ) from None
            if isinstance(error, openai.APIConnectionError):
                raise Passing(
                    f"{name} could not be reached. Check its address, and that it is running.",
                    f"未能連接 {name}。請檢查網址，並確認服務正在運行。",
                ) from None
            said = self._quote(error.message) if isinstance(error, openai.APIError) else ""
            raise Passing(
                f"{name} broke off, or did not send an OpenAI-style stream{said}. Check its address, or try again.",
                f"{name} 的回應中斷，或並非 OpenAI 格式的串流{said}。請檢查網址或再試。",
            ) from None

    def _quote(self, words: object) -> str:
        """The server's own words, less any that hold a piece of the key: services echo its two ends."""
        key = self.endpoint.key
        pieces = {key, *(key[start : start + 6] for start in range(len(key) - 5)), f"*{key[-4:]}"} if key else ()
        kept = ["…" if any(piece in word for piece in pieces) else word for word in str(words)[:2000].split()]
        return f" ({' '.join(kept)[:200]})" if kept else ""

    def _refusal(self, error: openai.APIStatusError) -> GcsdError:
        name, status, model = self.endpoint.name, error.status_code, self.endpoint.model
        said = (
            self._quote(error.body.get("message", error.body.get("detail", ""))) if isinstance(error.body, dict) else ""
        )
        if status in (401, 403):
            if self.endpoint.key:
                return GcsdError(
                    f"{name} refused its key. Save it again with a valid key.",
                    f"{name} 拒絕了金鑰，請以有效的金鑰重新儲存。",
                )
            return GcsdError(f"{name} needs a key, and none is saved for it.", f"{name} 需要金鑰，但未有為它儲存金鑰。")
        if status == 404:
            return GcsdError(
                f"{name} has no model called {model}, or its address is wrong. Most addresses end in /v1.",
                f"{name} 沒有名為 {model} 的模型，或網址有誤。大部分網址以 /v1 結尾。",
            )
        if status < 400:
            return GcsdError(
                f"{name} points to another address, which is not followed. Save the new address.",
                f"{name} 指向另一個網址，程式不會跟隨。請儲存新的網址。",
            )
        if status == 402 or error.code == "insufficient_quota":
            return GcsdError(f"The account at {name} has run out of credit.", f"{name} 的帳戶餘額已用完。")
        if status in (408, 429) or status >= 500:
            return Passing(
                f"{name} is busy or failing, with status {status}{said}. Try again in a moment.",
                f"{name} 繁忙或發生故障，狀態 {status}{said}。請稍後再試。",
                _retry_after(error.response),
            )
        return GcsdError(
            f"{name} refused the request, with status {status}{said}.", f"{name} 拒絕了請求，狀態 {status}{said}。"
        )


def _after_thoughts(text: str) -> str:
    if "<think>".startswith(text.lstrip()):
        return ""
    return re.sub(r"(?s)^\s*<think>.*?(?:</think>\s*|\Z)", "", text)
