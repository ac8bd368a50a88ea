"""Talking to the one server that the user named, and to no other."""

import os
import textwrap
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from augment.discourse.errors import UserError

KEY = "AUGMENT_LLM_API_KEY"
RETRIES = 8
"""The client waits between them as long as `Retry-After` says, or else longer each time."""

_OURS = ("model", "messages", "stream")
_HEADERS = ("host", "accept", "accept-encoding", "content-type", "content-length", "user-agent")


class Chat:
    """One model on one server. Failures become messages, which never hold the key."""

    def __init__(self, url: str, model: str, options: Mapping[str, object]) -> None:
        try:
            import openai
        except ModuleNotFoundError:
            raise UserError('This needs the OpenAI client: pip install ".[llm]".') from None
        if ours := [name for name in _OURS if name in options]:
            raise UserError(f"{ours[0]!r} cannot be set for a request. Leave it out.")
        self.url, self.model, self._options = _base(url), model, {"temperature": 0, **options}
        self._key = key_for(self.url)
        connection = openai.DefaultHttpxClient(
            follow_redirects=False,
            trust_env=self.url.startswith("https:"),  # A proxy could read what is not encrypted.
            event_hooks={"request": [] if _is_openai(self.url) else [self._sign]},
        )
        self._client = openai.OpenAI(
            base_url=self.url,
            api_key=self._key or "none",
            max_retries=RETRIES,
            http_client=connection,
        )

    def reply(self, instructions: str, question: str) -> str:
        """What the model says. Empty if it refused, or was cut off before it could finish."""
        import openai

        try:
            first = self._client.chat.completions.create(
                model=self.model,
                messages=[
                    {"role": "system", "content": instructions},
                    {"role": "user", "content": question},
                ],
                extra_body=self._options,
            ).choices[0]
            text = first.message.content
        except openai.APIStatusError as error:
            raise UserError(self._explained(error.status_code, error.body)) from None
        except openai.APIError:
            raise UserError(f"{self.url} does not answer. Is the server running?") from None
        except (ValueError, LookupError, TypeError, AttributeError):
            raise UserError(f"{self.url} did not send a chat completion. Check --url.") from None
        return text if isinstance(text, str) and first.finish_reason != "length" else ""

    def quoted(self, text: str) -> str:
        """Something that the server said, made fit to print."""
        safe = text.replace(self._key, "[key]") if self._key else text
        return repr(textwrap.shorten(safe, 300, placeholder="…"))

    def close(self) -> None:
        self._client.close()

    def _sign(self, request: Any) -> None:
        """The client adds what the environment holds for OpenAI, such as an organisation's id."""
        for name in set(request.headers) - set(_HEADERS):
            del request.headers[name]
        if self._key:
            request.headers["authorization"] = f"Bearer {self._key}"

    def _explained(self, status: int, body: object) -> str:
        if status in (401, 403):  # Such a reply may quote a part of the key.
            return f"{self.url} {'refused the' if self._key else 'wants a'} key. Set {KEY} to it."
        if status < 400:
            return f"{self.url} redirects elsewhere, and no text is sent there. Check --url."
        advice = {
            404: "Check --model, and that --url ends as the server's manual says, often in /v1.",
            429: "Its rate limit or your quota is spent, so try later.",
        }.get(status, "Try later." if status >= 500 else "Check --model and --set.")
        message = body.get("message", body) if isinstance(body, dict) else body
        return f"{self.url} answered with status {status}: {self.quoted(str(message))}. {advice}"


def key_for(url: str) -> str:
    """`OPENAI_API_KEY` is for OpenAI alone."""
    name = "OPENAI_API_KEY" if _is_openai(url) and not os.environ.get(KEY) else KEY
    key = os.environ.get(name, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise UserError(f"{name} holds a character that no key has. Copy the key again.")
    return key


def _is_openai(url: str) -> bool:
    return urlsplit(url)[:2] == ("https", "api.openai.com")


def _base(url: str) -> str:
    """The URL is not quoted back, because a wrong one may hold a key."""
    try:
        parts = urlsplit(url.strip())
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or not parts.geturl().isprintable():
        raise UserError("--url must look like http://localhost:8000/v1 or https://HOST/v1.")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise UserError(f"--url cannot hold a password or a query. A key goes in {KEY}.")
    return parts.geturl().rstrip("/").removesuffix("/chat/completions")
