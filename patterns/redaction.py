"""Remove secrets from text, and leave every other character as it came.

Hooks import this on every prompt, so it needs only the standard library and compiles an expression when a
text first holds one of its cues. Every repeat is bounded, or stops where the next match could start, which
keeps the time linear on hostile input.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

MARKER = "[REDACTED]"
_MOST_PASSES = 8


class Redacted(NamedTuple):
    text: str
    kinds: tuple[str, ...]


type _Span = tuple[int, int, str]


def redact(text: str) -> Redacted:
    """Replace each secret with MARKER, and name the kinds that were removed."""
    kinds: dict[str, None] = {}
    # A removal can change how its neighbours read, so only a pass that finds nothing proves the text clean.
    for _ in range(_MOST_PASSES):
        spans = sorted(_secrets(text), key=lambda span: (span[0], -span[1]))
        if not spans:
            return Redacted(text, tuple(kinds))
        pieces, position = [], 0
        for start, end, kind in spans:
            if start >= position:
                pieces += [text[position:start], MARKER]
                kinds[kind] = None
            position = max(position, end)
        text = "".join(pieces) + text[position:]
    # Secrets glued end to end can come loose one to a pass, which would take quadratic time.
    return Redacted(MARKER, tuple(kinds))


def _secrets(text: str) -> Iterator[_Span]:
    lowered = text.lower()
    if "<redacted>" in lowered:
        yield from _marked_spans(text)
    if "private key" in lowered or "putty-user" in lowered:
        yield from _private_keys(text)
    for kind, cues, shape in _TOKENS:
        if any(map(text.__contains__, cues)):
            for match in _compiled(f"{_TOKEN_START}(?:{shape})").finditer(text):
                if _is_token(match[match.lastindex or 0]):
                    yield *match.span(match.lastindex or 0), kind
    for kind, cues, shape, is_secret in _CONTEXTS:
        if any(map(lowered.__contains__, cues)):
            for match in _compiled(shape).finditer(text):
                if is_secret(match[match.lastindex or 0]):
                    yield *match.span(match.lastindex or 0), kind
    if "cookie" in lowered:
        yield from _cookies(text)
    if any(map(lowered.__contains__, _NAME_CUES)):
        yield from _assignments(text)


@cache
def _compiled(shape: str) -> re.Pattern[str]:
    return re.compile(shape, re.ASCII)


def _has(shape: str, text: str) -> bool:
    return _compiled(shape).search(text) is not None


# What a value looks like

_STAND_IN = r"""(?x)
    \[REDACTED\] | ^\$[{(] | \$\{\w+\} | \$\([A-Z_]+\) | ^\{\{ | \{\{.*\}\} | \.\.\. | … | \*\*\* | (?i:xxxx)
  | ^(?: \$(?:[A-Z_][A-Z0-9_]*|[A-Za-z_]+|\d)(?:$|[/:.-]) | [<\[][A-Za-z/|][^\d]*$ | <.*>$
       | [#]?\{[\w.\[\]]*\}
       | %(?:\w+%|[sv]$|\() | [\W_]*$ | [A-Z]+(?:_[A-Z]+)+$ | (?:~|\.\.?)/ | /[a-z_.-]+(?:/[\w.-]*)+$
       | (?i: [a-z][a-z0-9+]*:// | (?:arn|env|file|vault): | enc\[ | x+$ | (?:your|insert|replace)[-_ a-z]*$
            | [\w/-]+\.(?:pem|key|json|txt|ya?ml|p12|env)$ ))
"""
_ORDINARY_WORD = r"""(?xi)^(?:
    none|null|nil|undefined|true|false|yes|no|on|off|n/a|todo|tbd|empty|unset|required|optional|redacted|hidden
  | str|string|text|bytes|int|integer|number|bool|boolean|any|object|value|read|write|inherit|include|omit
  | u?int\d+array|same-origin|example|placeholder|dummy|change[-_]?me|default|auto
  | invalid|missing|expired|enabled|disabled
  | [bs]crypt|(?:argon2(?:id?|d)?|pbkdf2|(?:sha|aes|rsa|[hre]s|utf|base|u?int|oauth|uuid|md)-?v?\d+|ed25519)
    (?:[-_/][a-z]+\d*)*
  | \d+[-+]?(?:[smhd]|ms|(?:sec|min|hour|day|week|month|char|bit|byte|digit)[a-z]*)
  | (?!secret$) _?(?:(?:(?!secret|super)[a-z]+_){1,4}|(?:my|the|some|api|access|new)[-. ])?
    (?:pass(?:word|wd|phrase)?|pwd?|secret|token|(?:api)?key|credential)s?
    (?:[-_ ]here)?
)$"""


def _is_literal(value: str) -> bool:
    """Whether this is a value itself, and not a variable, a placeholder or a word about the value."""
    return not (_has(_STAND_IN, value[:200]) or _has(_ORDINARY_WORD, value[:200]))


def _is_unwordly(value: str) -> bool:
    mixed = _has(r"\d|[A-Za-z][!@#$%^&*]+[A-Za-z]", value) and _has("[A-Za-z]", value)
    is_slug = _has(r"^[a-z]+\d?(?:-[a-z]+\d?){2,}$", value)
    return ((mixed and len(value) >= 6 and not is_slug) or _is_random(value)) and _is_literal(value)


def _is_random(value: str) -> bool:
    head = value[:200]
    changes = len(_compiled(r"[a-z][A-Z]|[A-Za-z]\d|\d[A-Za-z]").findall(head))
    return len(head) >= 16 and changes >= max(4, len(head) // 6) and _is_literal(head)


def _is_token(value: str) -> bool:
    return not _has(r"(?i)[-_](?:x{8,}|your[-_a-z]*)$|^(?:[A-Za-z]{2,12}[-_]){4,}[a-z]{2,12}$", value[:200])


def _is_credential(value: str) -> bool:
    return _is_unwordly(value) or (_has(r"=$|[a-z][A-Z]{2}|^[a-z]{16}", value) and _is_literal(value))


# Secrets known by their own shape. Where a shape has a group, only the group is secret.

# An escape such as \n or %3D ends in a letter or digit, yet a token may follow it.
_TOKEN_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"
_END = r"(?![A-Za-z0-9])"
_TOKENS: tuple[tuple[str, tuple[str, ...], str], ...] = (
    ("Teamlore token", ("tl_",), r"(?<!_)tl_[\w-]{43,}"),
    ("AWS key id", ("AKIA", "ASIA", "ABIA", "ACCA"), rf"A(?:KIA|SIA|BIA|CCA)[A-Z0-9]{{16}}{_END}"),
    ("GitHub token", ("ghp_", "gho_", "ghu_", "ghs_", "ghr_"), r"gh[pousr]_[A-Za-z0-9]{20,}"),
    ("GitHub token", ("github_pat_", "ghs_"), r"github_pat_\w{22,}|ghs_\d+_[\w.-]{30,}(?<!\.)"),
    (
        "GitLab token",
        ("glpat-", "gldt-", "glrt-", "glptt-", "glcbt-", "gloas-", "glft-", "glagent-", "GR1348941"),
        r"(?:gl(?:pat|dt|rt|ptt|cbt|oas|ft|agent)-|GR1348941)[\w-]{20,}(?:\.\w\w\.\w{7,})?",
    ),
    ("Slack token", ("xox", "xapp-"), r"(?:xoxe\.)?(?:xox[a-z]|xapp)-[A-Za-z0-9-]{10,}"),
    (
        "Slack webhook",
        ("hooks.slack.com",),
        r"hooks\.slack\.com/(?:services|workflows|triggers)/([\w/]{20,})",
    ),
    ("Discord webhook", ("/api/webhooks/",), r"discord(?:app)?\.com/api/webhooks/\d+/([\w-]{30,})"),
    ("Teams webhook", ("webhook.office.com",), r"webhook\.office\.com/webhookb2/([\w@/-]{40,})"),
    ("Stripe key", ("k_live_", "k_test_", "whsec_"), r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{10,}"),
    ("Anthropic key", ("sk-ant-",), r"sk-ant-[\w-]{20,}"),
    ("OpenRouter key", ("sk-or-",), r"sk-or-v1-\w{32,}"),
    ("OpenAI key", ("sk-",), r"sk-(?:(?:proj|svcacct|admin|None)-[\w-]{20,}|[A-Za-z0-9]{20,})"),
    ("Google key", ("AIza", "GOCSPX-"), r"AIza[\w-]{30,}|GOCSPX-[\w-]{20,}"),
    ("Google token", ("ya29.", "1//0"), r"ya29\.(?:c\.)?[\w-]{20,}|1//0[\w-]{40,}"),
    ("npm token", ("npm_",), r"npm_[A-Za-z0-9]{30,}"),
    ("PyPI token", ("pypi-Ag",), r"pypi-Ag[\w-]{30,}"),
    ("RubyGems key", ("rubygems_",), r"rubygems_[a-f0-9]{48,}"),
    ("Hugging Face token", ("hf_", "api_org_"), r"(?:hf|api_org)_[A-Za-z0-9]{30,}"),
    ("SendGrid key", ("SG.",), r"SG\.[\w-]{16,64}\.[\w-]{30,}"),
    ("Twilio key", ("SK",), rf"SK[0-9a-f]{{32}}{_END}"),
    ("Mailchimp key", ("-us",), rf"[0-9a-f]{{32}}-us\d\d?{_END}"),
    ("Azure secret", ("Q~",), r"[\w~.]{3}\dQ~[\w~.-]{31,}(?<!\.)"),
    ("Vault token", ("hvs.", "hvb.", "hvr."), r"hv[sbr]\.[\w-]{24,}"),
    ("Terraform token", (".atlasv1.",), r"[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{40,}"),
    ("DigitalOcean token", ("_v1_",), r"do[por]_v1_[a-f0-9]{40,}"),
    ("Docker token", ("dckr_",), r"dckr_[po]at_[\w-]{20,}"),
    ("Shopify token", ("shp",), r"shp(?:at|ca|pa|ss)_[a-fA-F0-9]{32,}"),
    ("Atlassian token", ("ATATT", "ATCTT"), r"AT[AC]TT3[\w=-]{40,}"),
    ("Databricks token", ("dapi",), r"dapi[a-f0-9]{32,}(?:-\d)?"),
    ("Grafana token", ("glsa_", "glc_"), r"glsa_\w{32,}|glc_[A-Za-z0-9+/]{32,}=*"),
    ("Sentry token", ("sntry",), r"sntry[su]_[\w+/=]{40,}"),
    ("Linear key", ("lin_api_",), r"lin_api_[A-Za-z0-9]{32,}"),
    ("Notion token", ("ntn_", "secret_"), r"(?:ntn|secret)_[A-Za-z0-9]{43,}"),
    ("Groq key", ("gsk_",), r"gsk_[A-Za-z0-9]{40,}"),
    ("xAI key", ("xai-",), r"xai-[A-Za-z0-9]{40,}"),
    ("Supabase key", ("sbp_", "sb_secret_"), r"sbp_[a-f0-9]{40,}|sb_secret_[\w-]{24,}"),
    ("Doppler token", ("dp.",), r"dp\.(?:pt|st|sa|ct)\.(?:[\w-]{1,35}\.)?[A-Za-z0-9]{40,}"),
    ("Tailscale key", ("tskey-",), r"tskey-[a-z]+-[A-Za-z0-9-]{20,}"),
    ("Telegram token", (":AA",), r"(?:bot)?(\d{8,10}:AA[\w-]{32,})"),
    ("private key", ("AGE-SECRET-KEY-",), r"AGE-SECRET-KEY-1[A-Z0-9]{50,}"),
    # A PEM header in base64, as a kubeconfig holds it: "-----BEGIN " and then RSA, EC, OPENSSH or PRIVATE.
    ("private key", ("LS0tLS1CRUdJTi",), r"LS0tLS1CRUdJTiB(?:SU0EgUFJ|FQyBQUk|PUEVOU1NI|QUklW)[\w+/]{40,}=*"),
    ("JWT", ("eyJ",), r"(?<!-)(?<![\w-]_)eyJ[\w-]{8,}+\.[\w-]*+\.[\w-]{4,}(?:\.[\w-]{8,}+\.[\w-]{8,})?"),
    ("JWT", ("eyJ",), r"eyJ[A-Za-z0-9]{8,}+\.eyJ[\w-]{8,}+(?:\.[\w-]+)?"),
)


# Secrets known by what stands around them. The last group that matched is the candidate.

_ARGUMENT = r"""(?:"([^"\n]+)"|'([^'\n]+)'|(?!-)([^\s"'`]*[^\s"'`.,;)]))"""
_SAME_COMMAND = r"(?:[^\n|;&]|(?<=\\)\n){0,200}?"
_HEADER_IS = r"""\\?["']?\]?[ \t]*+(?::|=>?|(?<=["']),)[ \t]*+\\?["']?"""
_CONTEXTS: tuple[tuple[str, tuple[str, ...], str, Callable[[str], bool]], ...] = (
    (
        "password in a URL",
        ("://",),
        r"""://[^\s/:"`\[]*+:(?!\d+[/?#,;)])([^\s/"`]+|(?:(?!://)[^\s@"`])+)@(?!sha256:)(?=[\w\[/${<])""",
        lambda value: value != "x-oauth-basic" and _is_literal(value),
    ),
    ("token in a URL", ("://",), r"://([\w-]{16,}+)(?::|:x-oauth-basic)?@", _is_random),
    (
        "token in a URL",
        ("sig=", "signature=", "key=", "code="),
        r"(?i)[?&;](?:sig|(?:x-amz-|x-goog-)?signature|key|code)=([\w%+/=-]+)",
        lambda value: _is_random(value) and not _has(r"^[0-9a-f]{8}-[0-9a-f]{4}-", value),
    ),
    (
        "Authorization header",
        ("authorization",),
        rf"(?i)authorization{_HEADER_IS}(?:bearer|basic|token|bot|negotiate|ntlm|api-?key|ssws)[ \t]+"
        r"([\w~+/=.:|-]*[\w=/+])",
        _is_credential,
    ),
    (
        "Authorization header",
        ("authorization",),
        rf"(?i)authorization{_HEADER_IS}(?!AWS4-)(?:[a-z-]{{2,20}} )?([\w~+/=.-]*[\w=/+])",
        _is_random,
    ),
    (
        "Authorization header",
        ("signature=", "response="),
        r', ?(?:Signature=|response=")([0-9a-f]{32,})',
        bool,
    ),
    ("bearer token", ("bearer ",), r"(?i)\bbearer +([\w~+/=.-]*[\w=/+])", _is_random),
    (
        "AWS secret key",
        ("akia", "asia", "aws"),
        r"(?s)(?:A[KS]IA[A-Z0-9]{16}|(?i:aws.{0,20}?secret)).{1,60}?(?<![\w/+])([A-Za-z0-9/+]{40})(?![\w/+=])",
        lambda value: _is_random(value) and _has("[A-Z]", value),
    ),
    (
        "password",
        ("curl",),
        rf"""\bcurl\b{_SAME_COMMAND}\s(?:-[a-zA-Z]{{0,4}}[uU] ?|--(?:proxy-)?user[ =])"""
        r"""(?:"[^\s:"]{0,99}:([^"\n]+)"|'[^\s:']{0,99}:([^'\n]+)'|[^\s:"']{0,99}:([^\s"'`]*[^\s"'`.,;)]))""",
        _is_literal,
    ),
    ("token", ("curl",), rf"\bcurl\b{_SAME_COMMAND} -u ([\w-]{{16,}}+):(?!\S)", _is_random),
    ("password", ("mysql", "mariadb"), rf"\b(?:mysql|mariadb){_SAME_COMMAND} -p{_ARGUMENT}", _is_literal),
    (
        "password",
        ("sshpass", " login ", "redis-cli"),
        rf"\b(?:sshpass -p ?|(?:docker|podman|az) login\b{_SAME_COMMAND} -p |redis-cli{_SAME_COMMAND} -a )"
        + _ARGUMENT,
        _is_literal,
    ),
    (
        "password",
        ("password '", "identified by"),
        r"(?:\bPASSWORD|(?i:\b(?:with|login|encrypted) password|identified by)) '([^'\n]+)'",
        _is_literal,
    ),
    ("password", ("machine ",), r"\bmachine \S{1,99}\s+login \S{1,99}\s+password (\S+)", _is_literal),
    (
        "password",
        ("</",),
        r"(?i)<\w{0,20}(?:password|passphrase|secret|apikey)>([^<\n]+)</",
        _is_literal,
    ),
    (
        "password",
        ("password is", "passphrase is"),
        r"""(?i)\bpass(?:word|phrase) is:? ["'`]?([^\s"'`]*[^\s"'`.,;)])""",
        lambda value: _is_unwordly(value) and not _has(r"(?i)[-(][a-z]{4,}$|\($", value),
    ),
    ("secret", (" is ",), r"""(?i)\b(?:token|secret|api key) is:? ["'`]?([\w+/=-]+)""", _is_random),
    (
        "secret",
        ("value:",),
        rf"name: [A-Z_]{{0,60}}(?:PASSWORD|SECRET|TOKEN|(?:API|SECRET|ACCESS)_KEY)\s+value: {_ARGUMENT}",
        _is_literal,
    ),
    (
        "secret",
        ("env",),
        r"""(?:env|environ\.get|environ\.setdefault|ENV\.fetch)\(["'][A-Z_]{0,60}"""
        r"""(?:PASSWORD|SECRET|TOKEN|(?:API|SECRET)_KEY)["'], ?(?:default=)?["']([^"'\n]+)["']""",
        _is_unwordly,
    ),
)


def _cookies(text: str) -> Iterator[_Span]:
    pair = r"""([\w.-]++)=([^\s;"'`\\]*[^\s;"'`\\.,)])"""
    for header in _compiled(rf"""(?i)cookie{_HEADER_IS}((?:[^\s;"'`]++(?:; ?)?)++)""").finditer(text):
        for match in _compiled(rf"(?<![\w.-]){pair}").finditer(text, *header.span(1)):
            is_attribute = match[1].lower() in {"domain", "path", "expires", "max-age"}
            if not is_attribute and (_is_unwordly(match[2]) or _has(r"^[A-Za-z]{12,}$", match[2])):
                yield *match.span(2), "cookie"


def _private_keys(text: str) -> Iterator[_Span]:
    label = r"[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
    gap = r"""(?:[\s"'>#,]|\\+[nr]|\+(?=\s))"""
    newline = r"[ \t>#]*+(?:\r?\n|\\+[nr])"
    # With no END line, the key runs for as long as the text reads as base64, and the prose after it stays.
    unterminated = (
        rf"(?:{gap}*+(?:Proc-Type|DEK-Info|Version|Comment): (?:(?!----)[^\n\\])*+)*+"
        rf"(?:(?:{gap}*+[A-Za-z0-9+/=]{{16,}}+)++|(?={newline}))"
        rf"(?:(?:{newline})++[ \t]*+[A-Za-z0-9+/=]++(?=[\r\n\\\"']|\.\.\.|…|\Z))?"
        rf"(?:{gap}++=[A-Za-z0-9+/]{{4}}(?!\w))?"
    )
    for begin in _compiled(rf"-{{4,5}} ?BEGIN {label}").finditer(text):
        whole = _compiled(rf"(?s)((?:(?!---- ?BEGIN ).)*?)-{{4,5}} ?END {label}").match(text, begin.end())
        if whole and _has(rf"[A-Za-z0-9+/]{{20}}|\A{newline}{gap}*+[A-Za-z0-9+/]", whole[1]):
            yield begin.start(), whole.end(), "private key"
        elif (body := _compiled(unterminated).match(text, begin.end())) and body[0]:
            yield begin.start(), body.end(), "private key"
    for match in _compiled(r"Private-Lines: \d+\s+([A-Za-z0-9+/=]+(?:\r?\n[\w+/=]++(?!\S))*)").finditer(text):
        yield *match.span(1), "private key"


def _marked_spans(text: str) -> Iterator[_Span]:
    opened: list[re.Match[str]] = []
    for tag in _compiled(r"(?i)<(/?)redacted>").finditer(text):
        if not tag[1]:
            opened.append(tag)
        elif opened:
            yield opened.pop().start(), tag.end(), "marked text"
    # Nothing says where an unclosed span ends, so it takes the rest of the text. A tag that is only quoted,
    # or that stands in for a value as it does in logs, opens nothing.
    stand_in = (
        r"""(?i)(?<=([`"']))<redacted>\1|(?:(?<==)|(?<=bearer ))<redacted>[\s&"'`]"""
        r"|<redacted>(?:[.,;)]\s|[.)]?\s*+\Z| tags?\b|@[\w.-]+[:/])"
        r"|(?<=: )<redacted>\r?\n(?:[ \t]*+[\w-]++: |```)"
    )
    for tag in opened:
        if not _compiled(stand_in).match(text, tag.start()):
            yield tag.start(), len(text), "marked text"
            return


# Secrets known by the name that they are given

_NAME_CUES = ("pass", "pwd", "secret", "token", "key", "auth", "credential")
_ASSIGNMENT = r"""(?x)
    (?<![\w.-]) (?P<name>[\w.-]++) (?<=[dDeEsStTnNyYhHlL\d]) (?:\\?["']\]?|\*\*|`)?
    (?P<sign> :[ ]?&?(?:str|[sS]tring|SecretStr)[ ]?=[ ]?
            | [ \t]*+(?::=|=>|\?=|=(?!=)|:(?!:))(?:\*\*[ ])?[ \t]*+ | [ ](?=[^\s-]) )
"""
_NAMES = (
    (
        "password",
        r"(?:password|passwd|passphrase|_pwd|^pwd|(?:db|smtp|mail|redis|admin|user|mysql|pg)_?pass)$",
    ),
    ("Azure key", r"(?:^|_)(?:account|shared_access)_key$"),
    ("AWS secret key", r"secret_access_key$"),
    ("API key", r"api_?key$"),
    ("secret", r"secret$|(?:secret|private|access|signing|encryption|master|license|auth)_?key(?:_base)?$"),
    ("token", r"(?:access|auth|api|refresh|bearer|session|private|bot)_?token$"),
)
# These names as often hold a lexer's token, a cache key or a setting, so the value has to look the part.
_VAGUE_NAME = r"token$|(?:^|_)(?:auth|credentials?|pass)$"
_HARMLESS_NAME = r"(?:^|_)(?:page|next|continuation|max|per|[be]os|pad|unk|is|has|use|no|ask|show|existing)_"
_QUOTED = r"""(?sx)[bru]?(?: \"\"\"(.+?)\"\"\" | '''(.+?)''' | \\"([^"\n]*?)\\" | "((?:[^"\\\n]|\\.)*+)"
    | '((?:[^'\\\n]|\\.)*+)' | (?<=\ )`([^`\s]++)` | [|>]-?\r?\n[ ]++([^\s:]++)(?!\S) )"""
_BARE = r"""["']?((?:(?![;,][\w.-]{1,40}[= ]|&(?:&|[\w.-]{1,40}=)|\\[nr]|\)\]|\]\()[^\s"'`])++)"""
_CODE = r"""(?x)^(?: [A-Za-z_][\w.:]*(?:[(\[<]|!\() | [A-Za-z_]\w*(?:(?:\??\.|::|->)[A-Za-z_]\w*)+!?$
    | [(\[{] | [!&*@:][a-zA-Z_]+$ )"""


def _assignments(text: str) -> Iterator[_Span]:
    position = 0
    for match in _compiled(_ASSIGNMENT).finditer(text):
        name = match["name"][-80:]
        if match.start() < position or not any(map(name.lower().__contains__, _NAME_CUES)):
            continue
        if span := _assigned_secret(text, match, name):
            position = span[1]
            yield span


def _assigned_secret(text: str, match: re.Match[str], name: str) -> _Span | None:
    before = text[max(0, match.start() - 40) : match.start()]
    if match["sign"] == " " and not (name.startswith("--") or _has(r"(?:\bENV|configure set) $", before)):
        return None
    kind, certain = _kind_of(name, before)
    if not kind:
        return None
    if quoted := _compiled(_QUOTED).match(text, match.end()):
        group = quoted.lastindex or 0
        value = quoted[group]
        is_sentence = " " in value and _has(
            r"\b(?:the|is|be|to|your)\b|^ |^(?=[A-Z]).*(?i:pass|token|key|secret)", value
        )
        in_prose = match["sign"] == ": " and _has(r"[A-Za-z] \Z", before)
        looks_secret = " " not in value and (_is_unwordly(value) or _has(r"^[A-Za-z]{24,}$", value))
        is_secret = _is_literal(value) if certain and not in_prose else looks_secret
        return (*quoted.span(group), kind) if is_secret and not is_sentence else None
    # Only a value's head is judged, since one that is let through is read again for the names inside it.
    head = _compiled(_BARE).match(text, match.end(), match.end() + 120)
    if not head or not _is_bare_secret(text, match, head, before, certain=certain):
        return None
    bare = _compiled(_BARE).match(text, match.end()) or head
    return bare.start(1), bare.start(1) + len(bare[1].rstrip(".,;:)]}")), kind


def _kind_of(name: str, before: str) -> tuple[str, bool]:
    """The kind of secret that a name holds, if any, and whether the name alone is proof of it."""
    words = _compiled(r"(?<=[a-z])(?=[A-Z])|[.-]").sub("_", name).lower().rstrip("0123456789_")
    if words == "key" and before.lower().endswith("api "):
        return "API key", False
    if words == "pass" and _has(r"[A-Za-z] \Z", before):
        return "", False
    if name in {"PWD", "OLDPWD", "NOPASSWD"} and not before.endswith(";"):
        return "", False
    for kind, shape in _NAMES:
        if _has(shape, words):
            return kind, not _has(_HARMLESS_NAME, words)
    if _has(_VAGUE_NAME, words) and not _has(_HARMLESS_NAME, words):
        return "token" if words.endswith("token") else "secret", _has(r"[A-Z]_TOKEN$|^TOKEN$|^--token$", name)
    if _has(r"[A-Z]_KEY$", name) and not _has("PUBLI|CACHE|IDEMPOTEN|PRIMARY|PARTITION|OBJECT|S3|GPG", name):
        return "secret", False
    return "", False


def _is_bare_secret(
    text: str, match: re.Match[str], head: re.Match[str], before: str, *, certain: bool
) -> bool:
    value, sign = head[1].rstrip(".,;:)]}"), match["sign"]
    if (
        head[1].startswith(("[REDACTED", "{"))
        or not value
        or not _is_literal(value)
        or (before.endswith(("/", "{$")) and ":" in sign)
    ):
        return False
    is_setting = sign == "=" and (match["name"].isupper() or match["name"].startswith("-"))
    if _has(_CODE, value) and not (_is_random(value) and not _has(r"[(\[]", value)):
        return (
            is_setting
            and certain
            and _is_unwordly(value)
            and not _has(r"^[a-z]+\.[a-z_.]+[(\[]|^[a-z]+\(", value)
        )
    is_variable = value == match["name"] or _has(r"^(?:[a-z]+_)*(?:password|token|secret|key)s?\d$", value)
    if is_variable and "=" in sign and not is_setting:
        return False
    if _is_unwordly(value):
        return True
    if not certain or sign == " " or len(value) < 3:
        return False
    # What is left is a plain word or number: a secret in a setting, but not in a sentence or a call.
    if sign == "=":
        return is_setting or not (head[1].endswith((",", ")")) or "_" in value)
    starts_line = _has(r"(?:\A|\n)[ \t-]*\Z" if ":" in sign else r"(?:\A|\n)\Z", before)
    ends_line = _compiled(r"[ \t]*+(?:[\r\n#]|\Z)").match(text, head.end()) is not None
    return starts_line and ends_line and value == head[1] and not _has(r"^[A-Z][a-z]|_", value)
