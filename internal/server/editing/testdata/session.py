"""Logs in to the service whose address and password are the arguments."""
import sys

import nipyapi

nipyapi.config.nifi_config.host = sys.argv[1] + "/nifi-api"
nipyapi.config.nifi_config.ssl_ca_cert = "penstock-data/tls/certificate.pem"
nipyapi.config.short_retry_delay = 0.05
assert nipyapi.security.service_login(username="admin", password=sys.argv[2])


def eventually(check):
    return nipyapi.utils.wait_to_complete(check, nipyapi_max_wait=30)


def processor(group, class_name, name, properties, terminated=None):
    kind = nipyapi.canvas.get_processor_type("org.apache.nifi.processors." + class_name, greedy=False)
    config = nipyapi.nifi.ProcessorConfigDTO(properties=properties, auto_terminated_relationships=terminated, scheduling_period="0 sec")
    return nipyapi.canvas.create_processor(group, kind, (0, 0), name, config)
