"""What the review pages share: their page of rows, and the way back to it."""

from typing import Any

from django.core.paginator import Page, Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

PAGE_SIZE = 50


def page_of(request: HttpRequest, rows: Any) -> Page[Any]:
    return Paginator(rows, PAGE_SIZE).get_page(request.GET.get("page"))


def back_to(name: str, request: HttpRequest) -> HttpResponse:
    """A form's action carries the filters and the page that it was on."""
    return redirect(reverse(name, query=request.GET))
