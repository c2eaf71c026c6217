"""Django's settings. Those that an operator may change are described in docs/settings.md."""

from datetime import timedelta
from pathlib import Path

import django_stubs_ext
from django.http.request import split_domain_port

from pippa.base import environment

django_stubs_ext.monkeypatch()

PACKAGE_DIR = Path(__file__).resolve().parent
# A wheel carries templates/ and static/ inside this package; a checkout has them beside it.
ASSETS_DIR = PACKAGE_DIR if (PACKAGE_DIR / "templates").is_dir() else PACKAGE_DIR.parent

# Pippa's own

PIPPA_DATA_DIR = environment.data_folder()
PIPPA_PUBLIC_URL = environment.public_url()
# Read the model settings through conversations.llm.config.effective_config().
PIPPA_MODEL = environment.text("PIPPA_MODEL")
PIPPA_MODEL_URL = environment.text("PIPPA_MODEL_URL")
PIPPA_MODEL_KEY = environment.text("PIPPA_MODEL_KEY")
PIPPA_SUMMARY_MODEL = environment.text("PIPPA_SUMMARY_MODEL")
PIPPA_EMBEDDINGS = environment.text("PIPPA_EMBEDDINGS")
PIPPA_SPEECH_MODEL = environment.text("PIPPA_SPEECH_MODEL")
PIPPA_CONTEXT_TOKENS = environment.number("PIPPA_CONTEXT_TOKENS", 0, least=512)
PIPPA_REPLY_TOKENS = environment.number("PIPPA_REPLY_TOKENS", 0, least=16)
PIPPA_MCP_CONFIG = environment.text("PIPPA_MCP_CONFIG")
PIPPA_STALL_SECONDS = environment.number("PIPPA_STALL_SECONDS", 60)
PIPPA_LEASE_SECONDS = environment.number("PIPPA_LEASE_SECONDS", 15, least=2)
PIPPA_WORKER_THREADS = environment.number("PIPPA_WORKER_THREADS", 64)
PIPPA_SEARCH = environment.text("PIPPA_SEARCH")
PIPPA_SEARCH_KEY = environment.text("PIPPA_SEARCH_KEY")
PIPPA_PRIVATE_HOSTS = environment.endpoints("PIPPA_PRIVATE_HOSTS")
PIPPA_BACKUP_DIR = environment.location("PIPPA_BACKUP_DIR")
PIPPA_BACKUP_KEEP = environment.number("PIPPA_BACKUP_KEEP", 7)
PIPPA_BACKUP_TO = [key for key in environment.text("PIPPA_BACKUP_TO").split(",") if key.strip()]
REDIS_URL = environment.redis_url()

# Django

DEBUG = False
SECRET_KEY = environment.secret_key(PIPPA_DATA_DIR)
DATABASES = {"default": environment.database(PIPPA_DATA_DIR)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
ROOT_URLCONF = "pippa.urls"

INSTALLED_APPS = [
    "outbox",
    "conversations",
    "conversations.archive",
    "conversations.recall",
    "conversations.tools.mcp",
    "pippa.accounts",
    "pippa.operations",
    "pippa.cli",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.humanize",
    "django.contrib.staticfiles",
    "rest_framework",
    "drf_spectacular",
    "django_htmx",
    "axes",
    "csp",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "pippa.base.http.middleware.CompressionMiddleware",
    "csp.middleware.CSPMiddleware",
    "pippa.base.http.middleware.StaticFilesMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "pippa.accounts.time_zone.TimeZoneMiddleware",
    "pippa.base.http.middleware.StorageTroubleMiddleware",
    "axes.middleware.AxesMiddleware",
]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.template.context_processors.i18n",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "outbox.context_processors.notices",
            ],
        },
    },
]

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS_DIR / "static"]
# No collectstatic step; browsers revalidate by ETag, so an upgrade never leaves stale scripts.
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 0

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("ko", "한국어")]
LOCALE_PATHS = [PACKAGE_DIR / "locale"]
TIME_ZONE = "UTC"

# A megabyte of text can take six once it is escaped as JSON or as a form.
DATA_UPLOAD_MAX_MEMORY_SIZE = 7 * 1024 * 1024

# Accounts

AUTH_USER_MODEL = "accounts.Account"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "login"
LOGIN_REDIRECT_URL = "/"
SESSION_COOKIE_AGE = int(timedelta(days=90).total_seconds())
# Cookies ignore ports, so the default names would clash with any other Django site on this host.
SESSION_COOKIE_NAME = "pippa_session"

AXES_FAILURE_LIMIT = 10
AXES_COOLOFF_TIME = timedelta(minutes=10)
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_RESET_ON_SUCCESS = True
AXES_LOCKOUT_TEMPLATE = "accounts/locked_out.html"

# Hosts and TLS

ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
ALLOWED_HOSTS += environment.text("PIPPA_ALLOWED_HOSTS").replace(",", " ").split()
if PIPPA_PUBLIC_URL:
    ALLOWED_HOSTS.append(split_domain_port(PIPPA_PUBLIC_URL.partition("://")[2])[0])
    CSRF_TRUSTED_ORIGINS = [PIPPA_PUBLIC_URL]
if PIPPA_PUBLIC_URL.startswith("https:"):
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_HSTS_SECONDS = int(timedelta(days=30).total_seconds())
    # Redirecting to https is the proxy's job, and sibling domains are not Pippa's to pin.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W008", "security.W021"]

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "img-src": ["'self'", "blob:", "data:"],
        "media-src": ["'self'", "blob:"],
        "object-src": ["'none'"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
    },
}

# The API

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "pippa.accounts.authentication.DeviceAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": ["pippa.base.api.parsing.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "pippa.base.api.parsing.FirstRenderer",
    "DEFAULT_SCHEMA_CLASS": "pippa.base.api.schema.AutoSchema",
    "EXCEPTION_HANDLER": "pippa.base.api.errors.handle",
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
    # uvicorn has already taken the address from a proxy that it trusts.
    "NUM_PROXIES": 0,
}

SPECTACULAR_SETTINGS = {
    "TITLE": "Pippa",
    "DESCRIPTION": "Clients make the ids, as UUIDs in either letter case, so any request can be sent again.",
    "VERSION": "1",
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "COMPONENT_SPLIT_PATCH": False,
    "POSTPROCESSING_HOOKS": [
        "drf_spectacular.hooks.postprocess_schema_enums",
        "pippa.base.api.schema.add_health",
    ],
    "PATH_CONVERTER_OVERRIDES": {"id": {"type": "string", "format": "uuid"}},
    "ENUM_NAME_OVERRIDES": {
        "Surface": "pippa.accounts.models.Surface",
        "DeviceSurface": "pippa.accounts.models.DEVICE_SURFACES",
        "TurnStatus": "conversations.models.Turn.Status",
        "ReplyStatus": "conversations.models.Reply.Status",
    },
}

# Celery only notifies workers: the database holds the work, so a lost message costs one sweep.

CELERY_BROKER_URL = REDIS_URL or "memory://localhost"
CELERY_BROKER_TRANSPORT_OPTIONS = {"socket_timeout": 3, "socket_connect_timeout": 1, "max_retries": 0}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "{asctime} {levelname} {name}: {message}", "style": "{"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        "django.security.DisallowedHost": {"level": "CRITICAL"},
        # While PostgreSQL is down the pool would warn dozens of times a second. Pippa logs it instead.
        "psycopg.pool": {"level": "ERROR"},
        # The MCP SDK's two loggers quote what servers send, which may hold keys and people's words.
        "mcp": {"level": "CRITICAL"},
        "client": {"level": "CRITICAL"},
    },
}
