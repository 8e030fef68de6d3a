# Splitting in two stages keeps sessions small.
processors:
  read: {type: GetFile, schedule: 10 ms, properties: {Input Directory: in}, routes: {success: split}}
  split: {type: SplitText, properties: {Line Split Count: "2000"}, routes: {splits: split-again}}
  split-again: {type: SplitText, properties: {Line Split Count: "1"}, routes: {splits: extract}}
  extract:
    type: ExtractText
    tasks: #{cores}
    run_duration: 100
    properties: {Include Capture Group 0: "false", Maximum Buffer Size: 1 KB, sale: '^\d+;[^;]*;[^;]*;(\d+);[^;]*;(\w+)'}
    routes: {matched: label}
  label:
    type: UpdateAttribute
    run_duration: 100
    properties: {units: "${sale.1}", country: "${sale.2:toUpper()}"}
    routes: {success: route}
  route:
    type: RouteOnAttribute
    run_duration: 100
    properties: {france: "${country:equals('FRANCE'):and(${units:gt(1)})}"}
    routes: {france: merge}
  merge:
    type: MergeContent
    schedule: 50 ms
    properties: {Delimiter Strategy: Text, Demarcator File: "\n", Minimum Number of Entries: "1000", Max Bin Age: 1 sec}
    routes: {merged: rename}
  rename: {type: UpdateAttribute, properties: {filename: "${uuid}"}, routes: {success: write}}
  write: {type: PutFile, properties: {Directory: out}}
