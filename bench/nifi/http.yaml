# A full queue would make ListenHTTP refuse requests, so it has room for all.
processors:
  listen: {type: ListenHTTP, properties: {Listening Port: "#{port}", Base Path: in}, routes: {success: merge}, queue: 1000000}
  merge:
    type: MergeContent
    properties: {Delimiter Strategy: Text, Demarcator File: "\n", Minimum Number of Entries: "1000", Max Bin Age: 1 sec}
    routes: {merged: write}
  write: {type: PutFile, properties: {Directory: out}}
