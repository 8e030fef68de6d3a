# The cases of `make bench WORKLOADS=wide`. This file is first expanded as a Go template, with doubled angle brackets.

# What every script may use. $N is the number of rows, and `table COLUMNS OPTIONS` prints SQL on each row number i.
shell: |
  penstock() { timeout -s KILL 60 "$PENSTOCK" "$@"; }
  table() { "$DUCKDB" -c "copy (select $1 from range($N) t(i)) to '/dev/stdout' ($2)" | cat; }
  lines() { "$DUCKDB" -list -noheader -c "select $1 from range($N) t(i)"; }
  sales="i id, 'shop ' || hash(i) % 500 shop, (i % 10)::int units, ((hash(i, 3) % 100000)::bigint * 0.01)::decimal(9, 2) price,
    date '2024-01-01' + (i % 365)::int sold, ['France', 'Germany', 'Canada', 'Peru'][1 + i % 4] country"
  order="i id, {name: 'user ' || i % 999, home: {city: 'city ' || i % 50, geo: {floor: i % 9, door: {side: 'left'}}}} who,
    [{sku: 's' || i % 77, n: i % 5}, {sku: 't' || i % 13, n: 1}] items"
  element="'<sale id=\"' || i || '\"><shop>shop ' || hash(i) % 500 || '</shop><units>' || i % 10 || '</units><item><sku>s' || i % 77
    || '</sku><note>a &amp; b</note></item><country>' || ['France', 'Germany', 'Canada', 'Peru'][1 + i % 4] || '</country></sale>'"

# An input is what its script prints or puts in out/. Rows is for size 1.
inputs:
  nothing: {make: "true"}
  sales.csv: {rows: 100000, make: 'table "$sales" "format csv"'}
  some.csv: {rows: 10000, make: 'table "$sales" "format csv"'}
  few.csv: {rows: 200, make: 'table "$sales" "format csv"'}
  wide.csv: {rows: 2000, make: 'table "i id<<range 400>>, hash(i, <<.>>) % 1000 c<<.>><<end>>" "format csv"'}
  quoted.csv: {rows: 2000, make: 'table "i id, repeat(''a \"b\", '' || md5(i::text) || chr(10), 50) note, ''Peru'' country" "format csv"'}
  orders.jsonl: {rows: 25000, make: 'table "$order" "format json"'}
  some.jsonl: {rows: 10000, make: 'table "$order" "format json"'}
  orders.json: {rows: 25000, make: 'table "$order" "format json, array true"'}
  deep.jsonl: {rows: 10000, make: 'lines "''{\"id\":'' || i || '',\"a\":'' || repeat(''{\"n\":1,\"a\":'', 30) || ''\"end\"'' || repeat(''}'', 31)"'}
  access.log:
    rows: 40000
    make: >-
      lines "'10.0.' || i % 256 || '.7 - user' || hash(i) % 999 || ' [04/Jan/2024:10:00:00 +0000] \"' || ['GET', 'POST'][1 + i % 2]
      || ' /shop/' || i % 20 || '/' || md5(i::text) || ' HTTP/1.1\" ' || [200, 200, 404, 500][1 + i % 4] || ' ' || hash(i) % 9999"
  some.log: {rows: 10000, make: 'head -n $N $INPUTS/access.log/*'}
  mails:
    rows: 10000
    make: lines "concat_ws(chr(10), 'From:a@example.com', 'To:b@example.com', 'Subject:order ' || i, 'Date:4 Jan 2024 10:00:00 +0000', '', 'Thanks')"
  sales.xml: {rows: 20000, make: 'echo "<sales>"; lines "$element"; echo "</sales>"'}
  some.xml: {rows: 10000, make: 'lines "$element"'}
  files: {rows: 10000, make: 'table "$sales" "header false" | split -l 1 -a 6 -d - out/'}
  logs: {rows: 100, make: 'table "$sales" "header false" | split -l 1 -a 6 -d - out/'}
  files.tar: {rows: 10000, make: 'tar -c -C $INPUTS/files/ .'}
  files.zip: {rows: 10000, make: 'cd $INPUTS/files/; python3 -m zipfile -c "$OLDPWD/out/files.zip" .'}
  log.gz: {rows: 40000, make: 'gzip -1 -c $INPUTS/access.log/*'}
  log.bz2: {rows: 10000, make: 'python3 -c "import bz2, sys; sys.stdout.buffer.write(bz2.compress(sys.stdin.buffer.read()))" < $INPUTS/some.log/printed'}
  log.xz: {rows: 10000, make: 'python3 -c "import lzma, sys; sys.stdout.buffer.write(lzma.compress(sys.stdin.buffer.read(), preset=1))" < $INPUTS/some.log/printed'}
  # A workbook as spreadsheets write it, with shared strings.
  sales.xlsx:
    rows: 20000
    make: |
      mkdir -p _rels xl/_rels
      space=http://schemas.openxmlformats.org/officeDocument/2006/relationships
      link() { echo "<Relationship Id='$1' Type='$space/$1' Target='$2'/>"; }
      echo "<Relationships>$(link officeDocument xl/book.xml)</Relationships>" > _rels/.rels
      echo "<Relationships>$(link worksheet sheet.xml)$(link sharedStrings texts.xml)</Relationships>" > xl/_rels/book.xml.rels
      echo "<workbook xmlns:r='$space'><sheets><sheet name='a' r:id='worksheet'/></sheets></workbook>" > xl/book.xml
      (echo "<sst>"; lines "'<si><t>note ' || i || '</t></si>'"; echo "</sst>") > xl/texts.xml
      (echo "<worksheet><sheetData><row>"; for i in 0 1 2; do echo "<c t='inlineStr'><is><t>c$i</t></is></c>"; done; echo "</row>"
       lines "format('<row r=''{0}''><c r=''A{0}''><v>{1}</v></c><c r=''B{0}'' t=''s''><v>{1}</v></c><c r=''C{0}''><v>{1}.5</v></c></row>', i + 2, i)"
       echo "</sheetData></worksheet>") > xl/sheet.xml
      python3 -m zipfile -c out/sales.xlsx _rels xl
  # Groups of ten processors, as a flow file and in NiFi's format.
  flow:
    rows: 20
    make: |
      echo "services: {csv: {type: CSVReader}, csv-out: {type: CSVRecordSetWriter}, json-out: {type: JsonRecordSetWriter}}"; echo groups:
      for i in $(seq $N); do echo "  line$i:"; echo "    parameters: {line: $i}"; sed '1d; s/^/    /' "$ROOT/bench/flows/service-line.yaml"; done
  flow.json: {rows: 20, make: 'penstock export $INPUTS/flow/printed'}
  # That flow under version control, and with two changes in each group.
  versioned:
    rows: 20
    make: |
      cp $INPUTS/flow/printed out/same.yaml
      penstock registry commit out/same.yaml . --bucket b --name all -m first > said
      sed s/France/Peru/ out/same.yaml > out/changed.yaml
  users:
    rows: 1000
    make: |
      penstock users add first --no-password --data out/data > said
      seq -f '"user%g": {"role": "viewer", "stamp": "a"},' $N | sed -i '/"users": {/r /dev/stdin' out/data/access/users.json
  # A data directory in which every line has passed two steps and is parked.
  parked:
    rows: 10000
    make: |
      echo "processors:
        read: {type: GetFile, properties: {input_directory: $INPUTS/some.log/, keep_source_file: true}, routes: {success: split}}
        split: {type: SplitText, properties: {line_split_count: 1}, routes: {splits: fail}}
        fail: {type: FlattenJson, routes: {success: drop}}" > flow.yaml
      penstock run flow.yaml --once --data out/data > summary || test $? = 1

# A flow gets those that it names.
services:
  csv: {type: CSVReader}
  json: {type: JsonTreeReader}
  xml: {type: XMLReader}
  avro: {type: AvroReader}
  parquet: {type: ParquetReader}
  excel: {type: ExcelReader}
  paths: {type: JsonPathReader, properties: {paths: {id: $.id, city: $.who.home.city, sku: "$.items[0].sku"}}}
  to-csv: {type: CSVRecordSetWriter}
  to-json: {type: JsonRecordSetWriter}
  to-xml: {type: XMLRecordSetWriter, properties: {name_of_root_tag: all}}
  to-avro: {type: AvroRecordSetWriter}
  to-parquet: {type: ParquetRecordSetWriter}
  cache: {type: MapCacheClientService}
  capitals: {type: SimpleKeyValueLookupService, properties: {values: {France: Paris, Peru: Lima}}}
  itself: {type: CSVRecordLookupService, properties: {csv_file: in/printed, lookup_key_column: id}}

# Processors that need a server, by a pattern for their names, and where they are timed.
elsewhere:
  Kafka: the bridge workloads
  Mongo: the mongo workload
  HTTP|HandleHttp: the http workload
  HDFS|FTP|S3: the transfer workloads
  SQS|SNS: bound by the service
  SQL|Database: docs/databases.md
  PutEmail: bound by the mail server

# A case is named TYPE/WHAT, and is a processor between GetFile and a destination called `out`.
#   in          the input
#   each        how many lines to cut it into FlowFiles of, each with its number in the attribute n
#   show        an expression that is written in place of each result's content
#   want        texts, and how often the output has each
#   like        the input to compare with, for a case that makes many FlowFiles of one
#   source      the processor takes the place of GetFile
#   type (if not that in the name), properties, routes (by default success: out), then (further processors)
#   run         a script to run in place of the flow
cases:
<<- $rw := "record_reader: csv, record_writer: to-csv">>
<<- $json := "record_reader: json, record_writer: to-json">>
  AttributesToJSON/small: {in: some.log, each: 1, want: {'"n":': N}, properties: {destination: flowfile_content}}
<<- range $format := split "gzip zstd snappy_framed lz4_framed brotli">>
  CompressContent/<<$format>> and back:
    {in: access.log, want: {POST: N/2}, properties: {compression_format: <<$format>>}, routes: {success: back},
    then: {back: {type: CompressContent, properties: {mode: decompress}, routes: {success: out}}}}
<<- end>>
<<- range $format := split "gzip zstd snappy_framed lz4_framed brotli bzip2 xz_lzma2 lzma">>
  CompressContent/small <<$format>> and back:
    {in: few.csv, each: 1, want: {Peru: N/4}, properties: {compression_format: <<$format>>}, routes: {success: back},
    then: {back: {type: CompressContent, properties: {mode: decompress}, routes: {success: out}}}}
<<- end>>
  CompressContent/from gzip: {in: log.gz, want: {POST: N/2}, properties: {mode: decompress, compression_format: gzip}}
  CompressContent/from bzip2: {in: log.bz2, want: {POST: N/2}, properties: {mode: decompress, compression_format: bzip2}}
  CompressContent/from xz: {in: log.xz, want: {POST: N/2}, properties: {mode: decompress, compression_format: xz_lzma2}}
  ControlRate/small: {in: some.log, each: 1, want: {POST: N/2}, properties: {rate_control_criteria: flowfile_count, maximum_rate: 9000000}}
  ControlRate/many groups: {in: some.log, each: 1, want: {POST: N/2}, properties: {rate_control_criteria: flowfile_count, maximum_rate: 9, time_duration: 50 ms, grouping_attribute: n}}
  ConvertRecord/wide: {in: wide.csv, want: {'"c399":': N}, properties: {record_reader: csv, record_writer: to-json}}
  ConvertRecord/quoted: {in: quoted.csv, want: {'\"b\"': 50N}, properties: {record_reader: csv, record_writer: to-json}}
  ConvertRecord/deep: {in: deep.jsonl, want: {">end<": N}, properties: {record_reader: json, record_writer: to-xml}}
  ConvertRecord/from XML: {in: sales.xml, want: {a & b: N}, properties: {record_reader: xml, record_writer: to-json}}
  ConvertRecord/from Excel: {in: sales.xlsx, want: {note: N}, properties: {record_reader: excel, record_writer: to-csv}}
  ConvertRecord/by JSON paths: {in: orders.jsonl, want: {"city 7,": N/50}, properties: {record_reader: paths, record_writer: to-csv}}
  ConvertRecord/small CSV: {in: some.csv, each: 1, want: {'"Peru"': N/4}, properties: {record_reader: csv, record_writer: to-json}}
  ConvertRecord/small JSON: {in: some.jsonl, each: 1, want: {">left<": N}, properties: {record_reader: json, record_writer: to-xml}}
  ConvertRecord/small XML: {in: some.xml, each: 1, want: {'"Peru"': N/4}, properties: {record_reader: xml, record_writer: to-json}}
<<- range $format := split "avro parquet">>
  ConvertRecord/<<$format>> and back:
    {in: orders.jsonl, want: {'"left"': N}, properties: {record_reader: json, record_writer: to-<<$format>>}, routes: {success: back},
    then: {back: {type: ConvertRecord, properties: {record_reader: <<$format>>, record_writer: to-json}, routes: {success: out}}}}
  ConvertRecord/small <<$format>> and back:
    {in: some.csv, each: 10, want: {Peru: N/4}, properties: {record_reader: csv, record_writer: to-<<$format>>}, routes: {success: back},
    then: {back: {type: ConvertRecord, properties: {record_reader: <<$format>>, record_writer: to-csv}, routes: {success: out}}}}
<<- end>>
  DebugFlow/small: {in: some.log, each: 1, want: {POST: N/2}}
<<- $key := `distributed_cache_service: cache, cache_entry_identifier: "${n}"`>>
  DetectDuplicate/small: {in: some.log, each: 1, want: {POST: N/2}, routes: {non-duplicate: out, duplicate: drop}, properties: {<<$key>>}}
  EvaluateJsonPath/small:
    {in: some.jsonl, each: 1, show: "${side}", want: {left: N}, routes: {matched: out},
    properties: {destination: flowfile_attribute, paths: {side: $.who.home.geo.door.side, id: $.id, sku: "$.items[1].sku"}}}
  EvaluateJsonPath/small with a filter:
    {in: some.jsonl, each: 1, want: {'"t': N}, routes: {matched: out}, properties: {paths: {skus: "$.items[?(@.n == 1)].sku"}}}
  EvaluateJsonPath/20 paths:
    {in: deep.jsonl, each: 1, show: "${p19}", want: {"1": N}, routes: {matched: out},
    properties: {destination: flowfile_attribute, paths: {<<range 20>>p<<.>>: $.a<<range .>>.a<<end>>.n, <<end>>}}}
  EvaluateJsonPath/large: {in: orders.json, want: {left: N}, routes: {matched: out}, properties: {paths: {sides: $..side}}}
  EvaluateXPath/small:
    {in: some.xml, each: 1, show: "${country}", want: {Peru: N/4}, routes: {matched: out},
    properties: {destination: flowfile_attribute, paths: {country: /sale/country, id: /sale/@id, sku: //sku}}}
  EvaluateXPath/large:
    {in: sales.xml, show: "${last}", want: {Peru: 1}, routes: {matched: out},
    properties: {destination: flowfile_attribute, paths: {last: "/sales/sale[last()]/country", ones: "count(//sale[units = 1])"}}}
  EvaluateXPath/unions and positions:
    {in: sales.xml, show: "${last}", want: {Peru: 1}, routes: {matched: out},
    properties: {destination: flowfile_attribute, paths: {last: "(//shop | //country)[last()]", next: "count(//sale[units = 1]/following-sibling::*[1])"}}}
  ExecuteProcess/large: {in: access.log, source: true, want: {POST: N/2}, properties: {command: cat, command_arguments: in/printed}}
  ExecuteStreamCommand/large: {in: access.log, want: {POST: N/2}, routes: {output stream: out}, properties: {command_path: cat}}
  ExecuteStreamCommand/small: {in: logs, want: {Peru: N/4}, routes: {output stream: out}, properties: {command_path: cat}}
  ExtractEmailHeaders/small: {in: mails, each: 6, show: "${email.headers.subject}", want: {"order ": N}}
  ExtractText/small:
    {in: some.log, each: 1, show: "${log.3}", want: {POST: N/2}, routes: {matched: out, unmatched: drop},
    properties: {patterns: {log: '^(\S+) \S+ (\S+) \[.*?\] "(GET|POST) (.*) HTTP/[\d.]+" (\d{3}) (\d+)$'}}}
  ExtractText/large: {in: access.log, show: "${last}", want: {"500": 1}, routes: {matched: out, unmatched: drop}, properties: {patterns: {last: '" (\d{3}) \d+\s*\z'}}}
  FetchDistributedMapCache/after a put:
    {in: some.log, each: 1, want: {POST: N/2}, type: PutDistributedMapCache, properties: {<<$key>>}, routes: {success: fetch},
    then: {fetch: {type: FetchDistributedMapCache, properties: {<<$key>>}, routes: {success: out}}}}
  FetchFile/files:
    {in: files, want: {Peru: N/4}, source: true, routes: {success: fetch},
    type: ListFile, properties: {input_directory: in}, then: {fetch: {type: FetchFile, routes: {success: out}}}}
  FlattenJson/small deep: {in: deep.jsonl, each: 1, want: {'a.a":"end"': N}}
  FlattenJson/large: {in: orders.json, want: {door.side: N}}
  FlattenJson/small and back:
    {in: some.jsonl, each: 1, want: {'{"side":"left"}': N}, routes: {success: back},
    then: {back: {type: FlattenJson, properties: {return_type: unflatten}, routes: {success: out}}}}
  GenerateFlowFile/small:
    {in: some.log, each: 1, source: true, want: {made: N}, properties: {batch_size: "#{rows}", unique_flowfiles: true, custom_text: "made ${UUID()}"}}
  GetFile/files: {in: files, source: true, want: {Peru: N/4}, properties: {input_directory: in, keep_source_file: true}}
<<- $shift := `jolt_transform: shift, jolt_specification: '{"id": "key", "who": {"home": {"city": "town"}}, "items": {"*": {"sku": "skus[]"}}}'`>>
  JoltTransformJSON/small: {in: some.jsonl, each: 1, want: {'"town"': N}, properties: {<<$shift>>}}
  JoltTransformJSON/large:
    {in: orders.json, want: {'"town"': N}, properties: {jolt_transform: shift, jolt_specification: '{"*": {"id": "[&1].key", "who": {"home": {"city": "[&3].town"}}}}'}}
  JoltTransformRecord/large: {in: orders.jsonl, want: {'"town"': N}, properties: {<<$json>>, <<$shift>>}}
  JoltTransformRecord/small: {in: some.jsonl, each: 1, want: {'"town"': N}, properties: {<<$json>>, <<$shift>>}}
  ListFile/files: {in: files, source: true, show: "${file.size} bytes", want: {bytes: N}, properties: {input_directory: in}}
  JoltTransformJSON/small modify:
    {in: some.jsonl, each: 1, want: {CITY: N},
    properties: {jolt_transform: modify_overwrite, jolt_specification: '{"town": "=toUpper(@(1,who.home.city))", "next": "=intSum(@(1,id),1)"}'}}
  LogAttribute/small: {in: some.log, each: 1, want: {POST: N/2}}
  LogMessage/small: {in: some.log, each: 1, want: {POST: N/2}, properties: {log_message: "line ${n}"}}
<<- $capital := "lookup_service: capitals, keys: {key: /country}, result_record_path: /capital">>
  LookupRecord/large: {in: sales.csv, want: {Lima: N/4}, properties: {<<$rw>>, <<$capital>>}}
  LookupRecord/small: {in: some.csv, each: 1, want: {Lima: N/4}, properties: {<<$rw>>, <<$capital>>}}
  LookupRecord/large table:
    {in: some.csv, want: {Peru: N/2}, properties: {record_reader: csv, record_writer: to-json, lookup_service: itself, keys: {key: /id}, result_record_path: /twin}}
  MergeContent/defragment: {in: some.log, each: 1, want: {POST: N/2}, routes: {merged: out}, properties: {merge_strategy: defragment}}
  MergeContent/many bins:
    {in: some.log, each: 1, want: {POST: N/2}, routes: {merged: out},
    properties: {correlation_attribute_name: n, minimum_number_of_entries: 2, maximum_number_of_bins: 5000}}
  MergeContent/interleaved bins:
    {in: some.log, each: 1, want: {POST: N/2}, type: UpdateAttribute, properties: {attributes: {bin: "${n:mod(1000)}"}}, routes: {success: gather},
    then: {gather: {type: MergeContent, routes: {merged: out}, properties: {correlation_attribute_name: bin, minimum_number_of_entries: 100, maximum_number_of_bins: 1000}}}}
<<- range $format := split "tar zip">>
  MergeContent/<<$format>> and back:
    {in: some.log, each: 1, want: {POST: N/2}, routes: {merged: back}, properties: {merge_format: <<$format>>, minimum_number_of_entries: 1000},
    then: {back: {type: UnpackContent, routes: {success: out}}}}
<<- end>>
  MergeRecord/small CSV: {in: some.csv, each: 1, want: {Peru: N/4}, routes: {merged: out}, properties: {<<$rw>>, minimum_number_of_records: 1000}}
  MergeRecord/small JSON: {in: some.jsonl, each: 1, want: {left: N}, routes: {merged: out}, properties: {<<$json>>, minimum_number_of_records: 1000}}
  MergeRecord/interleaved bins:
    {in: some.csv, each: 1, want: {Peru: N/4}, type: UpdateAttribute, properties: {attributes: {bin: "${n:mod(1000)}"}}, routes: {success: gather},
    then: {gather: {type: MergeRecord, routes: {merged: out}, properties: {<<$rw>>, correlation_attribute_name: bin, minimum_number_of_records: 100, maximum_number_of_bins: 1000}}}}
  MergeRecord/wide: {in: wide.csv, each: 10, want: {'"c399"': N}, routes: {merged: out}, properties: {record_reader: csv, record_writer: to-json, minimum_number_of_records: 1000}}
<<- $signal := `distributed_cache_service: cache, release_signal_identifier: "${n}"`>>
  Notify/small: {in: some.log, each: 1, want: {POST: N/2}, properties: {<<$signal>>}}
  PartitionRecord/few: {in: sales.csv, want: {"id,shop": 4, Peru: N/4}, properties: {<<$rw>>, attributes: {country: /country}}}
  PartitionRecord/many: {in: sales.csv, want: {Peru: N/4}, properties: {<<$rw>>, attributes: {shop: /shop, units: /units}}}
  PartitionRecord/small: {in: some.csv, each: 1, want: {Peru: N/4}, properties: {<<$rw>>, attributes: {country: /country}}}
  PutDistributedMapCache/small: {in: some.log, each: 1, want: {POST: N/2}, properties: {<<$key>>}}
  PutFile/files: {in: some.csv, each: 1, like: {in: files}, want: {Peru: N/4}, properties: {directory: out}, routes: {success: drop}}
<<- define "query">>routes: {q: out}, properties: {record_reader: csv, record_writer: to-csv, queries: {q: "<<.>>"}}<<end>>
  QueryRecord/keep all: {in: sales.csv, want: {PERU: N/4}, <<template "query" "select *, upper(country) c, price * units total from flowfile">>}
  QueryRecord/group: {in: sales.csv, want: {Peru: N/4}, <<template "query" "select id, country, sum(price) from flowfile group by all">>}
  QueryRecord/sort: {in: sales.csv, want: {Peru: N/4}, <<template "query" "select * from flowfile order by price">>}
  QueryRecord/join: {in: sales.csv, want: {Peru: N/4}, <<template "query" "select a.shop, b.country from flowfile a join flowfile b using (id)">>}
  QueryRecord/deep: {in: deep.jsonl, want: {end: N}, routes: {q: out}, properties: {<<$json>>, queries: {q: "from flowfile where a.a.n = 1"}}}
  QueryRecord/wide: {in: wide.csv, want: {kept: N}, <<template "query" "select *, 'kept' k from flowfile order by c7">>}
  QueryRecord/small groups: {in: few.csv, each: 1, want: {Peru: N/4}, <<template "query" "select country, sum(price) from flowfile group by all">>}
  QueryRecord/small with ${}: {in: few.csv, each: 1, want: {Peru: N/4}, <<template "query" "select *, '${n}' n from flowfile where id < ${n}">>}
<<- $routes := "">>
<<- range 20>><<$routes = printf "%sr%d: out, " $routes .>><<end>>
  QueryRecord/20 routes:
    {in: sales.csv, want: {Peru: N/4}, routes: {<<$routes>>}, properties: {<<$rw>>, queries: {<<range 20>>r<<.>>: "select * from flowfile where id % 20 = <<.>>", <<end>>}}}
  QueryRecord/small 20 routes:
    {in: some.csv, each: 1, want: {Peru: N/4}, routes: {<<$routes>>},
    properties: {<<$rw>>, include_zero_record_flowfiles: false, queries: {<<range 20>>r<<.>>: "select * from flowfile where id % 20 = <<.>>", <<end>>}}}
  ReplaceText/literal: {in: access.log, want: {SENT: N/2}, properties: {replacement_strategy: literal_replace, search_value: POST, replacement_value: SENT}}
  ReplaceText/groups: {in: access.log, want: {"to POST": N/2}, properties: {search_value: '"(\w+) (\S+) [^"]*"', replacement_value: $2 to $1}}
  ReplaceText/entire: {in: access.log, want: {hidden: N}, properties: {evaluation_mode: entire_text, search_value: '\b\d{1,3}(?:\.\d{1,3}){3}\b', replacement_value: hidden}}
  ReplaceText/look-around: {in: access.log, want: {someone: N}, properties: {search_value: '(?<= - )\w+(?= )', replacement_value: someone}}
  ReplaceText/expression: {in: access.log, want: {USER: N}, properties: {search_value: '(user\d+)', replacement_value: "${'$1':toUpper()}"}}
  ReplaceText/small: {in: some.log, each: 1, want: {"line ": N}, properties: {replacement_value: "line ${n}: $1"}}
  RetryFlowFile/small: {in: some.log, each: 1, want: {POST: N/2}, routes: {retry: out, retries_exceeded: drop}, properties: {penalize_retries: false}}
  RouteOnAttribute/20 routes:
    {in: some.log, each: 1, want: {POST: N/2}, routes: {<<$routes>>unmatched: drop}, properties: {conditions: {<<range 20>>r<<.>>: "${n:mod(20):equals(<<.>>)}", <<end>>}}}
  RouteOnAttribute/by priority:
    {in: some.log, each: 1, want: {POST: N/2}, type: UpdateAttribute, properties: {attributes: {priority: "${n:mod(1000)}"}}, routes: {success: next},
    then: {next: {type: RouteOnAttribute, routes: {unmatched: {to: out, order: priority}}}}}
  RouteOnContent/20 routes:
    {in: some.log, each: 1, want: {POST: N/2}, routes: {<<$routes>>unmatched: drop}, properties: {patterns: {<<range 20>>r<<.>>: ".*/shop/<<.>>/.*", <<end>>}}}
  RouteOnContent/large:
    {in: access.log, want: {POST: N/2}, routes: {found: drop, unmatched: out},
    properties: {match_requirement: content_must_contain_match, patterns: {found: "(?i)error|fatal|panic"}}}
  RouteText/20 routes:
    {in: access.log, want: {POST: N/2}, routes: {<<$routes>>unmatched: drop}, properties: {matching_strategy: contains, conditions: {<<range 20>>r<<.>>: /shop/<<.>>/, <<end>>}}}
  RouteText/grouped:
    {in: access.log, want: {POST: N/4}, routes: {bad: out, unmatched: drop},
    properties: {matching_strategy: contains_regular_expression, conditions: {bad: '" [45]\d\d '}, grouping_regular_expression: '.*/shop/(\d+)/.*'}}
  RouteText/expression:
    {in: access.log, want: {POST: N/2}, routes: {sent: out, unmatched: drop},
    properties: {matching_strategy: satisfies_expression, conditions: {sent: "${line:getDelimitedField(5, ' '):isEmpty():not():and(${line:contains('POST')})}"}}}
  SplitContent/lines: {in: access.log, like: {in: access.log, each: 1}, want: {POST: N/2}, routes: {splits: out}, properties: {byte_sequence: 0a}}
  SplitJson/large: {in: orders.json, like: {in: orders.jsonl, each: 1}, want: {left: N}, routes: {split: out}, properties: {jsonpath_expression: "$[*]"}}
  SplitJson/small: {in: some.jsonl, each: 1, want: {sku: 2N}, routes: {split: out}, properties: {jsonpath_expression: $.items}}
  SplitRecord/one each: {in: orders.jsonl, like: {in: orders.jsonl, each: 1}, want: {left: N}, routes: {splits: out}, properties: {<<$json>>, records_per_split: 1}}
  SplitRecord/wide: {in: wide.csv, want: {c399: N/10}, routes: {splits: out}, properties: {<<$rw>>, records_per_split: 10}}
  SplitText/lines: {in: access.log, like: {in: access.log, each: 1}, want: {POST: N/2}, routes: {splits: out}, properties: {line_split_count: 1}}
  SplitXml/large: {in: sales.xml, like: {in: sales.xml, each: 1}, want: {Peru: N/4}, routes: {split: out}}
  TailFile/large: {in: access.log, source: true, want: {POST: N/2}, properties: {files_to_tail: in/printed}}
  TailFile/files: {in: logs, source: true, want: {Peru: N/4}, properties: {tailing_mode: Multiple files, base_directory: in, files_to_tail: '\d+'}}
  UnpackContent/tar: {in: files.tar, like: {in: some.log, each: 1}, want: {Peru: N/4}, properties: {packaging_format: tar}}
  UnpackContent/zip: {in: files.zip, like: {in: some.log, each: 1}, want: {Peru: N/4}, properties: {packaging_format: zip}}
  UpdateAttribute/dates and patterns:
    in: some.log
    each: 1
    show: ${day} ${id}
    want: {"1970-": N, "#": N}
    properties:
      attributes:
        day: ${n:multiply(1000):format('yyyy-MM-dd HH:mm:ss', 'UTC'):toDate('yyyy-MM-dd HH:mm:ss', 'UTC'):format('yyyy-MM-dd', 'UTC')}
        id: ${n:replaceAll('^(\d)', '#$1'):padLeft(9, '0')}
        sum: ${n:hash('SHA-256'):base64Encode():urlEncode()}
  UpdateAttribute/JSON and numbers:
    {in: some.log, each: 1, show: "${sku} ${share}", want: {"s7 ": N}, properties: {attributes: {
    sku: "${literal('{\"items\": [{\"sku\": \"s7\"}]}'):jsonPath('$.items[0].sku')}", share: "${n:toDecimal():divide(7):math('sqrt')}"}}}
  UpdateAttribute/pattern from an attribute: {in: some.log, each: 1, show: "${same}", want: {"true": N}, properties: {attributes: {same: "${filename:matches(${n})}"}}}
  UpdateAttribute/200 attributes: {in: few.csv, each: 1, show: "${a199}", want: {v199: N}, properties: {attributes: {<<range 200>>a<<.>>: "v<<.>> ${n}", <<end>>}}}
  UpdateAttribute/20 rules with state:
    {in: some.log, each: 1, show: "${lane}", want: {lane 7: N/20},
    properties: {store_state: store_state_locally, stateful_variables_initial_value: 0, attributes: {count: "${getStateValue('count'):plus(1)}"},
    rules: {<<range 20>>r<<.>>: {when: "${n:mod(20):equals(<<.>>)}", set: {lane: lane <<.>>}}, <<end>>}}}
  UpdateRecord/expression: {in: sales.csv, want: {PERU: N/4}, properties: {<<$rw>>, fields: {/country: "${field.value:toUpper()}"}}}
  UpdateRecord/dates:
    {in: sales.csv, want: {/2024: N}, properties: {<<$rw>>, replacement_value_strategy: record_path_value, fields: {/day: "format(/sold, 'dd/MM/yyyy')", /where: "concat(/shop, /country)"}}}
  UpdateRecord/nested: {in: orders.jsonl, want: {hidden: 3N}, properties: {<<$json>>, fields: {"/items[*]/sku": hidden, //side: hidden}}}
  UpdateRecord/every field: {in: wide.csv, want: {" x": 401N}, properties: {<<$rw>>, fields: {"/*": "${field.value} x"}}}
  UpdateRecord/wide: {in: wide.csv, want: {hidden: N}, properties: {<<$rw>>, fields: {/c7: hidden}}}
  UpdateRecord/small: {in: some.jsonl, each: 1, want: {"line ": N}, properties: {<<$json>>, fields: {/source: "line ${n}"}}}
<<- $rules := `schema: 'Unique, StrRegEx("shop \d+"), LMinMax(0, 8), ParseDouble, ParseDate("yyyy-MM-dd"), IsIncludedIn("France", "Germany", "Canada", "Peru")'`>>
  ValidateCsv/large: {in: sales.csv, want: {"2024-": 9N/10}, routes: {valid: out, invalid: drop}, properties: {validation_strategy: line_by_line_validation, <<$rules>>}}
  ValidateCsv/small: {in: some.csv, each: 1, want: {"2024-": 9N/10}, routes: {valid: out, invalid: drop}, properties: {<<$rules>>}}
<<- $schema := `schema_access_strategy: use_schema_text_property, schema_text: '{"type": "record", "name": "r", "fields": [{"name": "id", "type": "long"}, {"name": "country", "type": {"type": "enum", "name": "e", "symbols": ["France", "Germany", "Peru"]}}]}'`>>
  ValidateRecord/large: {in: sales.csv, want: {"2024-": 3N/4}, routes: {valid: out, invalid: drop}, properties: {<<$rw>>, <<$schema>>}}
  ValidateRecord/small: {in: some.csv, each: 1, want: {"2024-": 3N/4}, routes: {valid: out, invalid: drop}, properties: {<<$rw>>, <<$schema>>}}
  Wait/before a notify:
    {in: some.log, each: 1, want: {POST: N/2}, type: UpdateAttribute, properties: {attributes: {priority: "${n:mod(1000)}"}}, routes: {success: fork},
    then: {fork: {type: UpdateAttribute, routes: {success: [wait, {to: notify, order: priority}]}}, notify: {type: Notify, properties: {<<$signal>>}},
    wait: {type: Wait, properties: {<<$signal>>}, routes: {success: out}}}}
  Wait/after a notify:
    {in: some.log, each: 1, want: {POST: N/2}, type: Notify, properties: {<<$signal>>}, routes: {success: wait},
    then: {wait: {type: Wait, properties: {<<$signal>>}, routes: {success: out}}}}

  command/check: {in: flow, want: {is valid: 1}, run: penstock check in/printed}
  command/export: {in: flow, want: {.QueryRecord": N}, run: penstock export in/printed}
  command/import: {in: flow.json, want: {"type: QueryRecord": N}, run: penstock import in/printed}
  command/test:
    in: few.csv
    want: {passed: 1}
    run: |
      echo "processors: {read: {type: GetFile, properties: {input_directory: in}, routes: {success: log}}, log: {type: UpdateAttribute, routes: {success: drop}}}"$'\n'tests: > tested.yaml
      seq -f '  case %g: {input: {read: [{content: a}]}, expect: {log/success: 1}}' $N >> tested.yaml
      penstock test tested.yaml
  command/schema: {in: orders.jsonl, want: {'"side"': 1}, run: penstock schema in/printed}
  command/query from a pipe: {in: sales.csv, want: {Peru: N/4}, run: cat in/printed | penstock query "from flowfile" --to jsonl}
  command/query as a table: {in: sales.csv, want: {Peru: N/4}, run: penstock query "from flowfile" in/printed --to table}
<<- $parked := "in: parked, like: {in: some.log, each: 1}">>
  command/queue list: {<<$parked>>, want: {fail/failure: 1}, run: penstock queue list --data in/data}
  command/queue show: {<<$parked>>, want: {not valid JSON: N}, run: penstock queue show --data in/data --limit $N}
  command/queue retry: {<<$parked>>, want: {"retry:fail": 1}, run: cp -r in/data .; penstock queue retry --data data > said; penstock queue list --data data}
  command/queue drop: {<<$parked>>, want: {Dropped: 1}, run: cp -r in/data .; penstock queue drop fail --yes --data data}
  command/provenance: {<<$parked>>, want: {FORK: N}, run: penstock provenance "from events" --data in/data}
  command/lineage: {<<$parked>>, want: {RECEIVE: 1}, run: penstock lineage printed --data in/data --limit 1000}
  command/repair: {<<$parked>>, want: {No damage: 1}, run: penstock repair --dry-run --data in/data}
  command/registry commit: {in: versioned, want: {b/all: 1}, run: cp -r in/* .; penstock registry commit changed.yaml . -m second}
  command/registry diff: {in: versioned, want: {has changed: 2N}, run: penstock registry diff in/changed.yaml . || test $? = 1}
  command/registry import: {in: versioned, want: {"type: QueryRecord": N}, run: "cp -r in/* .; echo 'name: a' > a.yaml; penstock registry import a.yaml b/all; cat a.yaml"}
  command/registry log: {in: versioned, want: {first: 1}, run: penstock registry log in/same.yaml .}
  command/registry revert: {in: versioned, want: {France: 2N}, run: cp -r in/* .; penstock registry revert changed.yaml .; cat changed.yaml}
  command/registry status: {in: versioned, want: {latest: 1}, run: penstock registry status in/same.yaml}
  command/users list: {in: users, want: {user: N}, run: penstock users list --data in/data}
  command/users add: {in: users, want: {Added: 1}, run: cp -r in/data .; penstock users add new --no-password --data data}
  command/set-credentials: {in: users, want: {now an admin: 1}, run: cp -r in/data .; echo a long password | penstock set-credentials new --data data}
