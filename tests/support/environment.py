"""Where the checkout is, and the environment variables that tests run under."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
ON_POSTGRESQL = os.environ.get("TEST_DATABASE") == "postgresql"

# Empty counts as not set, and keeps a developer's `.env` from filling it in.
BLANK = dict.fromkeys(
    [
        *("DATABASE_URL", "REDIS_URL", "PIPPA_PUBLIC_URL", "PIPPA_ALLOWED_HOSTS"),
        *("PIPPA_MODEL", "PIPPA_MODEL_URL", "PIPPA_MODEL_KEY", "PIPPA_SUMMARY_MODEL", "PIPPA_EMBEDDINGS"),
        *("PIPPA_CONTEXT_TOKENS", "PIPPA_REPLY_TOKENS", "PIPPA_STALL_SECONDS", "PIPPA_LEASE_SECONDS"),
        *("PIPPA_WORKER_THREADS", "PIPPA_URL", "PIPPA_TOKEN", "PIPPA_OUTBOX_DIR", "PIPPA_MCP_CONFIG"),
        *("PIPPA_SEARCH", "PIPPA_SEARCH_KEY", "PIPPA_PRIVATE_HOSTS", "PIPPA_SPEECH_MODEL"),
        *("PIPPA_BACKUP_DIR", "PIPPA_BACKUP_KEEP", "PIPPA_BACKUP_TO"),
    ],
    "",
)

# For clients that talk only to loopback. Each would spend 50 ms on reading the system's certificates.
NO_CERTIFICATES = {"SSL_CERT_FILE": "", "SSL_CERT_DIR": str(ROOT / "tests")}
