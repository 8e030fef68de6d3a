"""Builds the flow of examples/move-files with nipyapi, runs it, looks into it and deletes it."""
from pathlib import Path

from nipyapi import canvas, nifi, parameters
from session import eventually, processor


def drop(name, text):
    Path(name).write_text(text)
    Path(name).rename(Path("in", name))


Path("in").mkdir()
context = parameters.create_parameter_context("Folders", parameters=[parameters.prepare_parameter("out", "out")])
group = canvas.create_process_group(canvas.get_process_group("root"), "Move files")
parameters.assign_context_to_process_group(group, context.id)
read = processor(group, "standard.GetFile", "Read", {"Input Directory": "in"})
write = processor(group, "standard.PutFile", "Write", {"Directory": "#{out}", "Conflict Resolution Strategy": "fail"}, ["success"])
rename = processor(group, "attributes.UpdateAttribute", "Rename", {"filename": "${now():toNumber()}-${filename}"})
aside = processor(group, "standard.PutFile", "Set aside", {"Directory": "conflicts"}, ["success", "failure"])
queue = canvas.create_connection(read, write, ["success"])
canvas.create_connection(write, rename, ["failure"])
canvas.create_connection(rename, aside)
assert canvas.list_invalid_processors() == []
assert canvas.schedule_process_group(group.id, True)

assert canvas.schedule_processor(write, False)
drop("note.txt", "first")
[waiting] = eventually(lambda: canvas.list_flowfiles(queue))
assert waiting.filename == "note.txt"
assert canvas.get_flowfile_content(queue, waiting.uuid, decode="text") == "first"
assert canvas.schedule_processor(write, True)
eventually(Path("out/note.txt").exists)

drop("note.txt", "second")
[conflict] = eventually(lambda: list(Path("conflicts").glob("[0-9]*-note.txt")))
assert conflict.read_text() == "second"


def events():
    terms = {"FlowFileUUID": nifi.ProvenanceSearchValueDTO(value=waiting.uuid)}
    body = nifi.ProvenanceEntity(provenance=nifi.ProvenanceDTO(request=nifi.ProvenanceRequestDTO(search_terms=terms, max_results=100)))
    query = nifi.ProvenanceApi().submit_provenance_request(body).provenance.id
    eventually(lambda: nifi.ProvenanceApi().get_provenance(query).provenance.finished)
    found = nifi.ProvenanceApi().get_provenance(query).provenance.results.provenance_events
    nifi.ProvenanceApi().delete_provenance(query)
    return {(event.component_id, event.event_type) for event in found}


eventually(lambda: events() >= {(read.id, "RECEIVE"), (write.id, "SEND")})

parameters.update_parameter_in_context(context.id, "out", "elsewhere")
drop("note.txt", "third")
eventually(Path("elsewhere/note.txt").exists)

assert canvas.schedule_processor(write, False)
drop("last.txt", "purged")
eventually(lambda: canvas.list_flowfiles(queue))
canvas.delete_process_group(group, force=True)
parameters.delete_parameter_context(context)
assert canvas.list_all_processors() == [] and parameters.list_all_parameter_contexts() == []
assert "GetFile" not in Path("flow.yaml").read_text()
