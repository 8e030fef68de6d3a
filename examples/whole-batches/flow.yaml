# Writes each order that has not been seen before to a file of its own, and archives a batch once all of its orders are dealt with.
name: whole-batches
parameters:
  in: in
  out: out
  done: done
services:
  cache: {type: MapCacheClientService, properties: {age_off_duration: 30 days}}
processors:
  read:
    type: GetFile
    properties: {input_directory: "#{in}"}
    routes: {success: split}
  split:
    type: SplitText
    properties: {line_split_count: 1}
    routes: {splits: name, original: hold}
  name:
    type: EvaluateJsonPath
    properties:
      destination: flowfile-attribute
      paths: {filename: $.order}
    routes: {matched: dedupe}
  dedupe:
    type: DetectDuplicate
    properties:
      distributed_cache_service: cache
      cache_entry_identifier: ${filename}
      flowfile_description: ${segment.original.filename}
    routes: {non-duplicate: write, duplicate: count}
  write:
    type: PutFile
    properties: {directory: "#{out}"}
    routes: {success: count}
  count:
    type: Notify
    properties:
      distributed_cache_service: cache
      release_signal_identifier: ${fragment.identifier}
  hold:
    type: Wait
    properties:
      distributed_cache_service: cache
      release_signal_identifier: ${fragment.identifier}
      target_signal_count: ${fragment.count}
      expiration_duration: 1 hour
    routes: {success: archive}
  archive:
    type: PutFile
    properties: {directory: "#{done}", conflict_resolution_strategy: replace}
tests:
  writes each order once, and then archives the batch:
    input:
      read: [{file: orders.jsonl, attributes: {filename: monday}}]
    expect:
      write/success: 3
      dedupe/duplicate: [{attributes: {filename: A-2, original.flowfile.description: monday}}]
      archive/success: [{attributes: {filename: monday, wait.counter.total: 4}}]
  does not archive a batch whose orders cannot be written:
    input:
      read: [{file: orders.jsonl}]
    stand_ins:
      write: {relationship: failure}
    expect:
      write/failure: 3
      hold/expired: [{attributes: {wait.counter.total: 1}}]
      archive/success: 0
