package nifi

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// The changes that NiFi's own upgrade guide leaves to its users are made here, in NiFi's terms, before anything is mapped.

var kafkaType = regexp.MustCompile(`^(Publish|Consume)Kafka\d*(Record)?(?:[_\d]*|CDP|CDH|HDF)$`)

// upgrade is the change of one component.
type upgrade struct {
	*extension
	in *group
	// notes are what the successor does differently.
	notes []string
}

var retired = map[string]func(*upgrade){
	"GetHTTP": getHTTP, "PostHTTP": postHTTP, "PutKafka": putKafka, "GetKafka": getKafka,
	"ConvertAvroToJSON": avroToJSON, "ConvertCSVToAvro": csvToAvro, "ConvertJSONToAvro": jsonToAvro, "SplitAvro": splitAvro,
}

// separate leads a connection through a funnel if another takes the same FlowFiles to the same place, as a route names a target once.
func separate(g *group) {
	type path struct {
		from, to     end
		relationship string
	}
	seen := map[path]bool{}
	for n, c := range g.Connections {
		again := false
		for _, relationship := range append([]string{""}, c.Relationships...)[min(len(c.Relationships), 1):] {
			p := path{c.Source, c.Destination, relationship}
			again, seen[p] = again || seen[p], true
		}
		if again {
			funnel := &port{item: item{ID: fmt.Sprint("second route ", n), Position: &point{}}}
			g.Funnels, g.Connections = append(g.Funnels, funnel), append(g.Connections, &connection{Source: end{ID: funnel.ID}, Destination: c.Destination})
			c.Destination = end{ID: funnel.ID}
		}
	}
}

func (i *importer) modernise(g *group) {
	separate(g)
	for _, e := range slices.Concat(g.Processors, g.Services) {
		u, name := &upgrade{extension: e, in: g}, simpleName(e.Type)
		if e.Own != nil {
			continue
		} else if change := retired[name]; change != nil {
			change(u)
		} else if match := kafkaType.FindStringSubmatch(name); match != nil && e.Properties.get("Kafka Connection Service") == "" {
			u.kafka(match[1]+"Kafka", match[2] != "")
		}
		if Lookup(i.registry, e.Type) != nil {
			u.oldSettings()
		}
		if successor := simpleName(e.Type); successor != name {
			u.notes = slices.Insert(u.notes, 0, name+" is now "+successor+".")
		}
		e.notes = strings.Join(u.notes, " ")
	}
}

// service returns the identifier of a service in the group, which it adds unless an earlier upgrade has added its like.
func (u *upgrade) service(class string, settings properties) string {
	id := fmt.Sprintf("%s %q", class, settings)
	if !slices.ContainsFunc(u.in.Services, func(e *extension) bool { return e.ID == id }) {
		u.in.Services = append(u.in.Services, &extension{item: item{ID: id}, Type: class, Bundle: current, Properties: settings, running: &running{}})
	}
	return id
}

func (u *upgrade) rename(names ...string) { u.Properties.move(&u.Properties, names...) }

func (u *upgrade) drop(names ...string) {
	for _, name := range names {
		if u.Properties.take(name) != "" {
			u.notes = append(u.notes, name+" is left out.")
		}
	}
}

// leaves reports whether a connection starts at the component.
func (u *upgrade) leaves(c *connection) bool {
	return c.Source.ID == u.ID || c.Source.ID == u.Instance && u.Instance != ""
}

// reroute gives others the place of a relationship.
func (u *upgrade) reroute(from string, to ...string) {
	replace := func(names *[]string) {
		if at := slices.Index(*names, from); at >= 0 {
			*names = slices.Replace(*names, at, at+1, to...)
		}
	}
	replace(&u.Terminated)
	replace(&u.Retried)
	for _, c := range u.in.Connections {
		if u.leaves(c) {
			replace(&c.Relationships)
		}
	}
}

// oldSettings moves what NiFi 1 sets on a component to where NiFi 2 has it.
func (u *upgrade) oldSettings() {
	p, name := &u.Properties, simpleName(u.Type)
	if strings.Contains(name, "Mongo") && !strings.HasSuffix(name, "Service") {
		var client properties
		p.move(&client, "Mongo URI", "ssl-context-service", "ssl-client-auth", "Write Concern")
		if p.get("mongo-client-service")+p.get("Client Service") == "" {
			p.add("Client Service", u.service("MongoDBControllerService", client))
		}
	}
	if strings.HasSuffix(name, "HDFS") && p.get("Kerberos Principal") != "" && p.get("kerberos-user-service") == "" {
		var user properties
		p.move(&user, "Kerberos Principal", "Kerberos Keytab", "Kerberos Password")
		p.add("kerberos-user-service", u.service(map[bool]string{true: "KerberosKeytabUserService", false: "KerberosPasswordUserService"}[user.get("Kerberos Keytab") != ""], user))
	}
	if name == "ListenHTTP" && p.get("Record Reader") != "" {
		u.follow("success", "ConvertRecord", "records", "Record Reader", "Record Writer")
		u.notes = append(u.notes, "A ConvertRecord after it reads the records, so a request with bad ones is accepted, and then fails there.")
	}
	if name == "GetHDFS" {
		if interval := p.take("Polling Interval"); interval != "" && !isZero(interval) && isZero(u.Period) {
			u.Period = interval
		}
	}
	if u.before(1, 9) && p.get("schema-registry") != "" && p.get("schema-access-strategy") == "" && name != "AvroReader" && name != "ValidateRecord" {
		p.add("schema-access-strategy", "schema-name")
	}
}

// kafka moves the settings of the client to a service.
func (u *upgrade) kafka(successor string, records bool) {
	p := &u.Properties
	var client properties
	p.move(&client, "Communications Timeout>Client Timeout", "max.poll.records", "kerberos-user-service")
	for _, one := range slices.Clone(*p) {
		if strings.Contains(one.name, ".") && !slices.Contains([]string{"group.id", "auto.offset.reset", "max.request.size", "partitioner.class", "compression.type"}, one.name) {
			p.move(&client, one.name)
		}
	}
	if client.get("security.protocol") == "" {
		client.add("security.protocol", "PLAINTEXT")
	}
	if p.take("honor-transactions") == "false" {
		client.add("isolation.level", "read_uncommitted")
	}
	slices.SortFunc(client, func(a, b property) int { return strings.Compare(a.name, b.name) })
	p.add("Kafka Connection Service", u.service("Kafka3ConnectionService", client))
	if !strings.HasSuffix(p.get("partitioner.class"), "ExpressionLanguagePartitioner") {
		p.take("partition")
	}
	if u.Type = successor; successor == "PublishKafka" {
		return
	}
	u.drop("max-uncommit-offset-wait")
	if records {
		p.add("Processing Strategy", "RECORD")
	} else if p.get("message-demarcator") != "" {
		p.add("Processing Strategy", "DEMARCATOR")
	}
}

func putKafka(u *upgrade) {
	u.rename("Known Brokers>bootstrap.servers", "Message Delimiter>message-demarcator", "Max Record Size>max.request.size", "Compression Codec>compression.type")
	u.drop("Max Buffer Size", "Client Name", "Async Batch Size", "Batch Size", "Queue Buffering Max Time", "Producer Type", "Partition Strategy")
	if u.Properties.get("Partition") != "" {
		u.Properties.add("partitioner.class", "ExpressionLanguagePartitioner")
	}
	u.kafka("PublishKafka", false)
}

func getKafka(u *upgrade) {
	p := &u.Properties
	u.rename("Topic Name>Topics", "Kafka Communications Timeout>Communications Timeout")
	u.drop("ZooKeeper Connection String", "Zookeeper Commit Frequency", "ZooKeeper Communications Timeout", "Client Name")
	p.add("bootstrap.servers", "#{kafka_brokers}")
	p.add("group.id", cmp.Or(p.take("Group ID"), u.ID))
	p.add("auto.offset.reset", map[string]string{"smallest": "earliest"}[p.take("Auto Offset Reset")])
	if batch, demarcator := cmp.Or(p.take("Batch Size"), "1"), cmp.Or(p.take("Message Demarcator"), `\n`); batch != "1" {
		p.add("max.poll.records", batch)
		p.add("message-demarcator", strings.NewReplacer(`\n`, "\n", `\r`, "\r", `\t`, "\t").Replace(demarcator))
	}
	u.kafka("ConsumeKafka", false)
	u.notes = append(u.notes, "It needs the brokers' addresses, and does not see offsets that are kept in ZooKeeper.")
}

func (u *upgrade) invokeHTTP() {
	u.Type = "InvokeHTTP"
	u.rename("URL>HTTP URL", "Username>Request Username", "Password>Request Password", "User Agent>Request User-Agent")
	u.Properties.add("Connection Timeout", cmp.Or(u.Properties.take("Connection Timeout"), "30 sec"))
	u.Properties.add("Socket Read Timeout", cmp.Or(u.Properties.take("Data Timeout"), "30 sec"))
}

func getHTTP(u *upgrade) {
	u.invokeHTTP()
	u.rename("Accept Content-Type>Accept")
	u.drop("redirect-cookie-policy")
	u.Properties.add("Follow Redirects", cmp.Or(u.Properties.take("Follow Redirects"), "false"))
	u.notes = append(u.notes, "It fetches at each run, also what has not changed, and an UpdateAttribute after it sets the filename.")

	u.follow("Response", "UpdateAttribute", "filename", "Filename>filename")
}

// follow puts a processor between a source and all that it leads to, and moves properties there.
func (u *upgrade) follow(relationship, class, job string, moved ...string) {
	at := *cmp.Or(u.Position, &point{})
	next := &extension{
		item: item{ID: u.ID + " " + job, Name: u.Name + " " + job, Position: &point{at.X + 400, at.Y}, State: u.State},
		Type: class, running: &running{Terminated: u.Terminated},
	}
	u.Properties.move(&next.Properties, moved...)
	for _, c := range u.in.Connections {
		if u.leaves(c) {
			c.Source.ID = next.ID
		}
	}
	u.Terminated, u.Retried, u.in.Processors = nil, nil, append(u.in.Processors, next)
	u.in.Connections = append(u.in.Connections, &connection{Source: end{ID: u.ID}, Destination: end{ID: next.ID}, Relationships: []string{relationship}})
}

func postHTTP(u *upgrade) {
	p := &u.Properties
	u.invokeHTTP()
	u.rename("Attributes to Send as HTTP Headers (Regex)>Request Header Attributes Pattern")
	u.drop("Max Batch Size", "Max Data to Post per Second")
	p.add("HTTP Method", "POST")
	p.add("Response Body Ignored", "true")
	if level := p.take("Compression Level"); level != "" && level != "0" {
		p.add("Request Content-Encoding", "GZIP")
	}
	if p.get("Send as FlowFile") == "false" {
		p.take("Send as FlowFile")
	}
	u.reroute("success", "Original")
	u.reroute("failure", "Failure", "Retry", "No Retry")
	// They are failures too, and are parked where failure is.
	u.Terminated = append(slices.DeleteFunc(u.Terminated, func(name string) bool { return strings.HasSuffix(name, "Retry") }), "Response")
}

func (u *upgrade) records(successor, reader string, reading properties, writer string, writing properties) {
	u.Type = successor
	u.Properties.add("Record Reader", u.service(reader, reading))
	u.Properties.add("Record Writer", u.service(writer, writing))
}

// statedSchema takes the property that has a schema's text.
func (u *upgrade) statedSchema(name string) properties {
	if text := u.Properties.take(name); text != "" {
		return properties{{"Schema Access Strategy", "schema-text-property"}, {"Schema Text", text}}
	}
	return nil
}

func avroToJSON(u *upgrade) {
	grouping := "array_unless_one"
	if container, wrap := u.Properties.take("JSON container options"), u.Properties.take("Wrap Single Record"); container == "none" {
		grouping = "output-oneline"
	} else if strings.EqualFold(wrap, "true") {
		grouping = "output-array"
	}
	u.records("ConvertRecord", "AvroReader", u.statedSchema("Avro schema"), "JsonRecordSetWriter", properties{{"Output Grouping", grouping}})
	u.notes = append(u.notes, "With no records it gives [] or nothing, never {}, and bytes are base64.")
}

func csvToAvro(u *upgrade) {
	reading := u.statedSchema("Record schema")
	u.Properties.move(&reading, "CSV charset>Character Set", "CSV delimiter>Value Separator", "CSV quote character>Quote Character",
		"CSV escape character>Escape Character", "Use CSV header line>Treat First Line as Header", "Lines to skip")
	if reading.get("Lines to skip") == "0" {
		reading.take("Lines to skip")
	}
	u.toAvro("CSVReader", reading)
}

func jsonToAvro(u *upgrade) { u.toAvro("JsonTreeReader", u.statedSchema("Record schema")) }

func (u *upgrade) toAvro(reader string, reading properties) {
	u.drop("Hadoop configuration files")
	// Rows that do not fit are set aside, and parked unless they had a route.
	reading.add("Bad Rows", "route")
	u.reroute("incompatible", "bad rows")
	u.records("ConvertRecord", reader, reading, "AvroRecordSetWriter", properties{{"Compression Format", cmp.Or(u.Properties.take("kite-compression-type"), "SNAPPY")}})
	u.notes = append(u.notes, "What does not fit the schema goes to bad rows: those rows, not the whole input.")
}

func splitAvro(u *upgrade) {
	var writing properties
	if u.Properties.take("Output Strategy") == "Bare Record" {
		writing.add("Schema Write Strategy", "no-schema")
	}
	u.Properties.take("Split Strategy")
	u.drop("Transfer Metadata")
	u.Properties.add("Records Per Split", cmp.Or(u.Properties.take("Output Size"), "1"))
	u.reroute("split", "splits")
	u.records("SplitRecord", "AvroReader", nil, "AvroRecordSetWriter", writing)
}
