"""Builds and posts Druid's JSON for lookups."""

LOOKUPS = "/druid/coordinator/v1/lookups"


def lookup_spec(version, entries):
    return {"version": version, "lookupExtractorFactory": {"type": "map", "map": entries}}


def set_lookup(server, name, version, entries):
    server.call("POST", f"{LOOKUPS}/config/__default/{name}", lookup_spec(version, entries))
