"""/v1/glossary."""

from fastapi import APIRouter

from freshmt.serve.access import Access
from freshmt.serve.service import Service


def routes(service: Service, access: Access) -> APIRouter:
    return APIRouter(tags=["freshmt"])
