from sources.conftest import bigquery, configure, landing, only_loopback, server, small_market

__all__ = ["bigquery", "configure", "landing", "only_loopback", "server", "small_market"]
