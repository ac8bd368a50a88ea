"""What is not prose. It is blanked rather than cut, so that plain text keeps its own offsets."""

import re

CREDIT = re.compile(
    r"^[ \t]*(?i:translator|transcriber|reviewer|talkid|title|url)[ ]?:.{,150}$", re.MULTILINE
)
# HTML, and the times that editors put into a transcript's paragraphs.
INLINE = re.compile(r"</?[a-zA-Z][^<>\n]{,200}>|<!--[^<>]{,500}>|\[\d\d?(?::\d\d){1,2}[.\d]{,4}\]")
IN_FILES = re.compile(
    r"""\A\s*+---\n(?s:.{,2000}?)\n---$   # front matter
    | ^```(?s:.*?)^```                   # code
    | ^[ \t]*\#{1,6}[ ].* | ^.+\n(?:={3,}|-{3,})$   # headings
    | ^[ \t]*(?:>(?!>)|[*+-](?=[ ])) | ^\.START
    | \*{1,9}(?=\w) | (?<=\S)\*+
    | \[(?=[^\[\]\n]{,200}\]\(http) | \]\(http\S{,2000}\)"""
    f"|{CREDIT.pattern}|{INLINE.pattern}",
    re.MULTILINE | re.VERBOSE,
)


def blank(match: re.Match[str]) -> str:
    return " " * len(match[0])
