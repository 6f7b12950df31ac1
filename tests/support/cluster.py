"""Clusters of real processes for tests. Each node takes the calls of support.server.Api."""

from scripts import cluster
from support.server import Api, wait_until

COORDINATOR = "/druid/coordinator/v1"
LEADER_ROUTES = {"coordinator": COORDINATOR, "overlord": "/druid/indexer/v1"}


class Node(cluster.Node, Api):
    def leads(self, office):
        return self.request("GET", f"{LEADER_ROUTES[office]}/isLeader").status == 200


class Cluster(cluster.Cluster):
    """On ZooKeeper, and unless `sections` say otherwise on SQLite and a shared folder.

    with Cluster(tmp_path, zookeeper) as cluster:
        router = cluster.add("query", "query")
        cluster.add("master", "master")
        cluster.add("data", "data", historical={"tier": "hot"})
        cluster.start()

    Every node may read the files in the cluster's folder.
    """

    def __init__(self, folder, zookeeper, *, session_timeout="4s", **sections):
        folder.mkdir(parents=True, exist_ok=True)
        defaults = {
            "server": {"allow_read": [str(folder)], "threads": 2, "memory": "1G"},
            "coordination": zookeeper.config("test") | {"session_timeout": session_timeout},
        }
        if "metadata" not in sections:
            defaults["metadata"] = {"path": str(folder / "metadata.sqlite")}
        if "deep_storage" not in sections:
            defaults["deep_storage"] = {"path": str(folder / "deep-storage")}
        super().__init__(folder, cluster.merged(defaults, sections), Node)

    def __exit__(self, failure, *_):
        if failure:
            self.print_logs()
        for node in self.nodes.values():
            node.kill()
        super().__exit__()

    def print_logs(self):
        """pytest shows them if the test has failed."""
        for name, node in self.nodes.items():
            if node.log.exists():
                print(f"--- {name} at {node.address}\n{node.log.read_text()[-2000:]}")

    def leader(self, office, among):
        """Waits until one of the named nodes leads as "coordinator" or "overlord"."""
        return wait_until(lambda: next((self[n] for n in among if self[n].leads(office)), None))


def set_rules(router, datasource, *rules):
    """Rules are dicts, or a count of replicas in the default tier."""
    rules = [replicas(_default_tier=rule) if isinstance(rule, int) else rule for rule in rules]
    reply = router.request("POST", f"{COORDINATOR}/rules/{datasource}", rules)
    assert reply.status == 200, reply.text


def replicas(**tiers):
    return {"type": "loadForever", "tieredReplicants": tiers}


def placement(router):
    """The ids of the segments on each live Historical, by address, as the Coordinator sees it."""
    servers = router.call("GET", f"{COORDINATOR}/servers?full")
    return {server["host"]: set(server["segments"]) for server in servers}


def wait_until_settled(router, historicals):
    """Waits until that many Historicals have all that they should, and no orders."""

    def settled():
        queues = router.call("GET", f"{COORDINATOR}/loadqueue?simple")
        missing = router.call("GET", f"{COORDINATOR}/loadstatus?full&computeUsingClusterView")
        return (
            len(queues) == historicals
            and not any(any(queue.values()) for queue in queues.values())
            and not any(any(tier.values()) for tier in missing.values())
        )

    wait_until(settled)
