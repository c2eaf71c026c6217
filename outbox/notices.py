from django.http import HttpRequest


def notices(request: HttpRequest) -> dict[str, object]:
    return {"outbox_notices": []}
