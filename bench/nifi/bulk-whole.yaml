# Cutting the file up has its cost too, so this form is also tried, and the faster counts.
processors:
  read: {type: GetFile, schedule: 10 ms, properties: {Input Directory: in}, routes: {success: filter}}
  filter:
    type: QueryRecord
    properties:
      record-reader: csv
      record-writer: semicolons
      france: select * from FLOWFILE where Country = 'France' and Units > 1
    routes: {france: write}
  write: {type: PutFile, properties: {Directory: out}}
