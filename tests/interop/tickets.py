"""A Django application behind its own login view, session middleware and CSRF middleware.

Usage: tickets.py PORT PASSWORD [open]. With `open`, anyone may read a ticket.
"""

import json
import secrets
import sys
from typing import Any

import django
from django.conf import settings
from django.core.management import call_command
from django.core.servers.basehttp import run
from django.core.wsgi import get_wsgi_application
from django.http import HttpRequest, JsonResponse
from django.urls import path

FORM = '<form method="post">{% csrf_token %}{{ form }}</form>'
settings.configure(
    SECRET_KEY=secrets.token_hex(),
    ALLOWED_HOSTS=["127.0.0.1"],
    ROOT_URLCONF=__name__,
    INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes", "django.contrib.sessions"],
    MIDDLEWARE=["django.contrib.sessions.middleware.SessionMiddleware", "django.middleware.csrf.CsrfViewMiddleware",
                "django.contrib.auth.middleware.AuthenticationMiddleware"],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "tickets.sqlite3"}},
    TEMPLATES=[{"BACKEND": "django.template.backends.django.DjangoTemplates",
                "OPTIONS": {"loaders": [("django.template.loaders.locmem.Loader", {"registration/login.html": FORM})]}}],
)
django.setup()

# These need the settings.
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView

tickets: dict[str, dict[str, Any]] = {}


def collection(request: HttpRequest) -> JsonResponse:
    if request.method == "GET":
        return JsonResponse({"tickets": [t for t in list(tickets.values()) if t["subject"] == request.GET["subject"]]})
    name = secrets.token_hex(8)
    tickets[name] = {"id": name, "subject": json.loads(request.body)["subject"]}
    return JsonResponse(tickets[name], status=201)


def member(request: HttpRequest, name: str) -> JsonResponse:
    return JsonResponse(tickets.get(name, {}), status=200 if name in tickets else 404)


urlpatterns = [
    path("accounts/login/", LoginView.as_view()),
    path("tickets/", login_required(collection)),
    path("tickets/<name>/", member if "open" in sys.argv[3:] else login_required(member)),
]

call_command("migrate", verbosity=0)
User.objects.create_user("audit", password=sys.argv[2])
run("127.0.0.1", int(sys.argv[1]), get_wsgi_application(), threading=True)
