# Splitting in two stages keeps sessions small.
processors:
  read: {type: GetFile, schedule: 10 ms, properties: {Input Directory: in}, routes: {success: split}}
  split: {type: SplitText, properties: {Line Split Count: "2000", Header Line Count: "1"}, routes: {splits: split-again}}
  split-again:
    type: SplitRecord
    tasks: #{cores}
    properties: {Record Reader: csv, Record Writer: semicolons, Records Per Split: "1"}
    routes: {splits: filter}
  filter:
    type: QueryRecord
    tasks: #{cores}
    run_duration: 100
    properties:
      record-reader: csv
      record-writer: headless-semicolons
      include-zero-record-flowfiles: "false"
      france: select * from FLOWFILE where Country = 'France' and Units > 1
    routes: {france: merge}
  merge:
    type: MergeContent
    schedule: 50 ms
    properties: {Minimum Group Size: 10 KB, Max Bin Age: 1 sec}
    routes: {merged: rename}
  rename: {type: UpdateAttribute, properties: {filename: "${uuid}"}, routes: {success: write}}
  write: {type: PutFile, properties: {Directory: out}}
