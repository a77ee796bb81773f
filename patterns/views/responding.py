"""What many pages answer with: a page of rows, the way back to it, and word of what was done."""

from collections.abc import Iterable
from typing import Any

from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

PAGE_SIZE = 50


def page_of(request: HttpRequest, rows: Any, size: int = PAGE_SIZE) -> Page[Any]:
    return Paginator(rows, size).get_page(request.GET.get("page"))


def back_to(name: str, request: HttpRequest) -> HttpResponse:
    """A form's action carries the filters and the page that it was on."""
    return redirect(reverse(name, query=request.GET))


def report(request: HttpRequest, done: str, notices: Iterable[str]) -> None:
    """Django drops an empty message, so `done` is "" where the notices say why nothing was."""
    messages.success(request, done)
    for notice in notices:
        messages.info(request, notice)
