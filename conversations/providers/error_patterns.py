"""Patterns for providers' error messages and finish reasons. `errors.py` applies them."""

from .base import Problem

# Statuses alone mislead: OpenAI is out of credit with a 429, Anthropic with a 400, and a server without
# vision may say so with a 500. The first wording that matches wins.
PROBLEMS = {
    # The server could not parse the model's call. Its message quotes the call, which may hold any words.
    Problem.BROKEN_STREAM: r"tool_use_failed|(error parsing|failed to parse) tool call",
    Problem.NO_CREDIT: r"insufficient[_ ](quota|credits|balance)|credit balance|billing_error|more credits",
    Problem.CONTENT_REFUSED: (
        r"content[_ ](filter|policy|management policy|exists risk)|(input|prompt) was flagged|was flagged for"
        r"|data_?inspection_?failed|inappropriate content|prohibited_content|by our safety system"
    ),
    Problem.TOO_LONG: (
        r"context_length_exceeded|exceed_context_size|(prompt|input) (is )?too long"
        r"|maximum (context|prompt) length"
        r"|exceed(s|ed)? (the )?(available |max |maximum )?(context|model length)"
        r"|than the (maximum model|context) length|exceeds the maximum number of tokens"
        r"|request too large.{0,200}tokens per|context length of only|n_keep.{0,20}>=? ?n_ctx"
        r"|greater than the context length|reduce the length of the messages|max_new_tokens. must be <="
        r"|tokens\) is too long|exceeded model token limit"
    ),
    Problem.REPLY_LIMIT_REFUSED: (
        r"max_(completion_)?tokens\W{0,3}(is too large|must be (less|at most|<=)|\d+ > \d+)"
        r"|range of max_tokens"
    ),
    Problem.NO_TOOLS: (
        r"(not support|n't support|found that support|cannot use) \W?(tools?\b(?! choice)|function.?call)"
        r"|\b(tools|tool.(use|calling|calls)|function.calling|functions)\W{0,3}(with \w+ )?(is |are )?"
        r"(currently )?(not |un)(yet )?(supported|enabled|available|allowed)"
        r"|(unsupported|unrecognized|unknown) (request )?(param|argument|field)\w*( supplied)?\W{1,3}"
        r"tools\b(?![.\[])|enable-auto-tool-choice|tool choice requires|tools param requires"
    ),
    Problem.TOO_MANY_IMAGES: (
        r"too many (\w+ )?images|at most \d+ image|number of images.{0,20}exceeds|\d+ images, exceeding"
        r"|(only|more than) (supports )?(one|1|a single) image"
    ),
    Problem.IMAGE_REFUSED: (
        r"uploaded an unsupported image|unsupported image (format|type)|invalid_image|image_parse_error"
        r"|image (dimensions? )?exceeds?|(could not|unable to|failed to) (process|decode|load) (input )?image"
    ),
    Problem.NO_IMAGES: (
        r"(not support|n't support|unsupported|no endpoints found)[^.]{0,60}(image|vision|multimodal)"
        r"|(image|vision|multimodal)[^.]{0,60}(not|only) (supported|enabled)"
        r"|not a multimodal model|missing data required for image|unknown variant .image_url"
        r"|content\W{0,2} must be a string"
    ),
    Problem.NO_SYSTEM_ROLE: (
        r"system (role|messages?|prompts?) (is |are )?(not |un)supported|not support .?system"
        r"|developer instruction is not enabled|only user and assistant roles|roles must alternate"
    ),
    Problem.OPTION_REFUSED: r"stream_options|include_usage|cache_control",
    Problem.BAD_KEY: r"authentication_error|permission_error|invalid_api_key|api key not valid|valid api key",
    Problem.UNKNOWN_MODEL: r"model_not_found|not a valid model|invalid model|model not exist",
}

TRANSIENT = r"overloaded|rate.?limit|timed? ?out|unavailable|server.error|api_error|try again later"
"""Matches a transient error inside a stream, where there is no status to go by."""

STATUSES = {
    401: Problem.BAD_KEY,
    402: Problem.NO_CREDIT,
    403: Problem.BAD_KEY,
    404: Problem.UNKNOWN_MODEL,
    408: Problem.BUSY,
    409: Problem.BUSY,
    413: Problem.TOO_LONG,
    429: Problem.BUSY,
}

# Each of these is the text that comes just before its number, except where it looks ahead.
WINDOW = (
    r"n_ctx\W{1,3}|(?:context|prompt) length (?:is|of only) |maximum model length of |tokens > |limit of "
    r"|context (?:size|length) \(|context window of |\): limit |tokens allowed \(|must be <= "
    r"|token limit: |context limit: \d+ \+ \d+ > |with (?=\d+ maximum context)"
)
PROMPT_TOKENS = (
    r"n_prompt_tokens\W{1,3}|resulted in |too long: |request has |(?:request|token count) \("
    r"|(?:prompt|request) contains |\((?=\d+ in the messages)"
)
REPLY_TOKENS = r"at most |equal to \W?|<= |\d > |\[1, ?"
PICTURES = r"at most |max(?:imum)? (?:is |of )?|up to |\d > "

WHOLE_FINISHES = r"stop|stop_sequence|end|end_turn|eos|eos_token|complete|completed|tool_calls?|tool_use"
CUT_FINISHES = r"length|max_tokens|max_output_tokens|model_context_window_exceeded"
FILTERED_FINISHES = r"content_filter.*|refusal|safety|recitation|prohibited_content|blocklist|spii|sensitive"
