"""Hosts and limits of the services that `audi fetch` calls. Credentials are kept apart, in secrets.py."""

import re
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints


def _safe_url(url: str) -> str:
    parts = urlsplit(url)
    if parts.username or parts.password:
        raise ValueError("an address must not hold a credential")
    if not parts.hostname or not (parts.scheme == "https" or (parts.scheme == "http" and _is_loopback(parts.hostname))):
        raise ValueError("expected an https:// address (http:// only on loopback)")
    return url


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _words(value: Any) -> Any:
    return re.findall(r"[^,;\s]+", value) if isinstance(value, str) else value


Url = Annotated[str, AfterValidator(_safe_url)]
HeaderText = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[ -~]+$")]
DealerId = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[A-Za-z0-9]{5,}$")]


class Sources(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    onegraph_url: Url = Field("https://omnigraph.audi.com/graphql", description="OneGraph's endpoint; unconfirmed.")
    client_name: HeaderText = Field("audi-lakehouse", description="The client name that OneGraph is told.")
    client_version: HeaderText = Field("1.0", description="The client version that OneGraph is told.")
    stock_import: str = Field("AGC_USA_JDP", description="The stock search's `stat-import` criterion.")
    extra_dealers: Annotated[tuple[DealerId, ...], BeforeValidator(_words)] = Field(
        (), description="Dealers to search besides those in the directory."
    )
    page_size: int = Field(200, ge=1, le=1000, description="Cars asked for in one page.")
    search_attempts: int = Field(3, ge=1, le=10, description="Tries of a search that comes up short.")
    pss_url: Url = Field("https://graphql.pss.audi.com/", description="The dealer directory's endpoint.")

    concurrency: int = Field(8, ge=1, le=64, description="Requests in flight at once.")
    requests_per_second: float = Field(4, ge=0, description="The most requests started in a second; 0 lifts it.")
    timeout_seconds: float = Field(30, gt=0, description="How long a service may stay silent.")
    attempts: int = Field(5, ge=1, le=10, description="Tries of one request.")
    backoff_seconds: float = Field(1, ge=0, description="The wait before a second try. It doubles with each.")
    max_wait_seconds: float = Field(120, ge=0, description="The longest wait, Retry-After included.")
    ca_bundle: Path | None = Field(None, description="Certificates to trust for OneGraph and PSS, as a PEM file.")

    bigquery_project: str | None = Field(
        None, pattern=r"^[\w.:-]+$", description="The project that holds the dataset; by default the key's own."
    )
    bigquery_dataset: str = Field("accessaudi", pattern=r"^\w+$", description="The portal's dataset.")
    bigquery_url: Url = Field("https://bigquery.googleapis.com", description="BigQuery's endpoint.")
    bigquery_max_gigabytes: float = Field(100, ge=0.01, description="The most that one query may bill.")
    bigquery_timeout_seconds: float = Field(600, gt=0, description="How long one query may take.")

    secret_scope: str | None = Field(None, description="The Databricks secret scope that holds the credentials.")
