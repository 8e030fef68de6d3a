"""Prints a cluster's nodes as nipyapi reads them. Arguments: the URL of a node, and a token."""
import sys

import nipyapi

nipyapi.config.nifi_config.host = sys.argv[1] + "/nifi-api"
nipyapi.security.set_service_auth_token(sys.argv[2], service="nifi")
for node in nipyapi.system.get_cluster().cluster.nodes:
    print(nipyapi.system.get_node(node.node_id).node.status, node.address, *node.roles)
