"""Calls nipyapi's other helpers for editing a flow."""
from pathlib import Path

from nipyapi import bulletins, canvas, layout, nifi, parameters
from session import eventually, processor

root = canvas.get_process_group("root")
group = canvas.create_process_group(root, "Sales", (0, 0), "a comment")

# Every type can be described, made, and sent back as it was read.
for kind in canvas.list_all_processor_types().processor_types:
    assert canvas.get_processor_docs(kind).type == kind.type
    made, before = canvas.create_processor(group, kind, (0, 0)), Path("flow.yaml").read_text()
    nifi.ProcessorsApi().update_processor(id=made.id, body=made)
    assert Path("flow.yaml").read_text() == before, kind.type
    canvas.delete_processor(made)
for kind in canvas.list_all_controller_types():
    assert canvas.get_controller_service_docs(kind).type == kind.type
    made, before = canvas.create_controller(group, kind), Path("flow.yaml").read_text()
    nifi.ControllerServicesApi().update_controller_service(id=made.id, body=made)
    assert Path("flow.yaml").read_text() == before, kind.type
    canvas.delete_controller(made)

reader = canvas.create_controller(root, canvas.get_controller_type("org.apache.nifi.csv.CSVReader"))
writer = canvas.create_controller(group, canvas.get_controller_type("JsonRecordSetWriter"), "JSON")
canvas.update_controller(reader, canvas.prepare_controller_config(reader, {"Value Separator": ";"}))
assert [result.outcome for result in canvas.verify_controller(reader)] == ["SUCCESSFUL"]
canvas.schedule_all_controllers(group.id, False)
canvas.schedule_controller(reader, True, refresh=True)
canvas.schedule_all_controllers(group.id, True, strict=True)

make = processor(root, "standard.GenerateFlowFile", "Make", {"Custom Text": "country;units\nFrance;2\nSpain;3\n"})
query = processor(group, "standard.QueryRecord", "Query", {"Record Reader": reader.id, "Record Writer": writer.id}, ["original"])
assert canvas.verify_processor(query)[0].outcome == "FAILED"
query = canvas.update_processor(query, nifi.ProcessorConfigDTO(properties={"french": "select units from FLOWFILE where country = 'France'"}))
inlet, outlet = canvas.create_port(group.id, "INPUT_PORT", "in", "STOPPED"), canvas.create_port(group.id, "OUTPUT_PORT", "out", "STOPPED")
funnel = canvas.create_funnel(root.id)
canvas.create_connection(make, inlet)
canvas.create_connection(inlet, query)
canvas.create_connection(query, outlet, ["french"], name="French")
canvas.create_connection(query, query, ["failure"])
last = canvas.update_connection(canvas.create_connection(outlet, funnel), name="Results", bends=[(1, 2)])
assert canvas.schedule_process_group(group.id, True) and canvas.schedule_port(inlet, False) and canvas.schedule_port(inlet, True)
assert canvas.schedule_processor(make, "RUN_ONCE")
[result] = eventually(lambda: canvas.peek_flowfiles(last))
assert canvas.get_flowfile_content(last, result.uuid, decode="text").strip() == '[{"units":2}]'
assert len(canvas.get_flow_components(query).components) == 3
assert canvas.get_processor("Query").id == query.id and canvas.get_port("out", "name").id == outlet.id
assert canvas.get_controller("JSON").component.referencing_components[0].id == query.id
assert layout.move_processor(canvas.get_processor("Make"), (8, 16)).position.y == 16
assert nifi.FlowApi().search_flow(q="france").search_results_dto.processor_results

# NiFi's own spellings, and its properties that Penstock lacks.
call = processor(root, "standard.InvokeHTTP", "Call", {"HTTP URL": "http://127.0.0.1:1/", "Request Password": "planted-secret", "X-Trace": "1"}, ["No Retry"])
assert "No Retry" in call.component.config.auto_terminated_relationships
assert call.component.config.properties["Request Password"] == "********"
assert [found.id for found in canvas.list_sensitive_processors()] == [call.id]
try:
    canvas.update_processor(call, nifi.ProcessorConfigDTO(properties={"Proxy Configuration Service": reader.id}))
    raise AssertionError("a proxy became a header")
except ValueError as refusal:
    assert "does not have" in str(refusal), refusal

base = parameters.create_parameter_context("base", parameters=[parameters.prepare_parameter("token", "planted-secret", sensitive=True)])
top = parameters.create_parameter_context("top", "described", [parameters.prepare_parameter("stage", "test")])
parameters.set_inherited_parameter_contexts(top, [base])
parameters.rename_parameter_context(base, "common")
assert parameters.get_parameter_ownership_map(top.id)["token"]["context_name"] == "common"
parameters.assign_context_to_process_group(group, top.id, cascade=True)
assert [context.id for context in parameters.list_orphaned_contexts()] == [base.id]
parameters.remove_context_from_process_group(group)
assert parameters.get_process_group_parameter_context(group) is None
assert parameters.delete_parameter_from_context(top, "stage").component.parameters == []
assert "planted" not in Path("flow.yaml").read_text()

assert bulletins.clear_all_bulletins() == 0 and bulletins.clear_processor_bulletins(call.id).bulletins == []
assert len(nifi.FlowApi().generate_client_id()) == 36
canvas.purge_connection(last.id)
canvas.schedule_process_group(group.id, False)
canvas.schedule_controller(reader, False, refresh=True)
canvas.delete_process_group(group, force=True)
canvas.delete_funnel(funnel)
canvas.delete_processor(make, force=True)
canvas.delete_controller(reader, force=True)
assert canvas.list_all_connections() == [] and canvas.list_all_remote_process_groups() == []
