# QueryRecord gives a FlowFile one thread, so the file is cut up first. The pieces are not merged again.
processors:
  read: {type: GetFile, schedule: 10 ms, properties: {Input Directory: in}, routes: {success: split}}
  split: {type: SplitText, properties: {Line Split Count: "100000", Header Line Count: "1"}, routes: {splits: filter}}
  filter:
    type: QueryRecord
    tasks: #{cores}
    properties:
      record-reader: csv
      record-writer: semicolons
      france: select * from FLOWFILE where Country = 'France' and Units > 1
    routes: {france: rename}
  rename: {type: UpdateAttribute, properties: {filename: "${uuid}"}, routes: {success: write}}
  write: {type: PutFile, properties: {Directory: out}}
