package component

import (
	"slices"
	"strings"
	"unicode"

	"penstock/internal/lang/suggest"
)

// spellings has, by their folded form, the words and whole names that NiFi does not simply capitalise.
var spellings = func() map[string]string {
	all := map[string]string{}
	for _, name := range slices.Concat(
		strings.Fields(`and as for in of on the to CSV DN DOTALL FlowFile FlowFiles HDFS HTTP ID JDBC JSON JsonPath OnTrigger SQL SSL TLS URI URL URLs WHERE XML
			acks ack.wait.time auto.offset.reset bootstrap.servers default.api.timeout.ms isolation.level max.block.ms max.poll.records max.request.size
			partitioner.class sasl.mechanism sasl.password sasl.username security.protocol session.timeout.ms`),
		[]string{
			"Allow DELETE", "Allow GET", "Allow HEAD", "Allow OPTIONS", "Allow POST", "Allow PUT", "Enable Case-insensitive Matching",
			"Enable Unicode-aware Case Folding", "Line-by-Line Evaluation Mode", "Maximum-value Columns", "Post-Processing SQL", "Pre-Processing SQL",
			"Request Chunked Transfer-Encoding Enabled", "Request Content-Encoding", "Request Content-Type", "Request Multipart Form-Data Filename Enabled",
			"Request Multipart Form-Data Name", "Request User-Agent", "Result RecordPath", "SQL Post-Query", "SQL Pre-Query",
		},
	) {
		all[suggest.Fold(name)] = name
	}
	return all
}()

// Name is the property's key as NiFi spells it, such as "Input Directory".
func (p *Property) Name() string {
	if name := spellings[suggest.Fold(p.Key)]; name != "" {
		return name
	}
	words := strings.Fields(strings.ReplaceAll(p.Key, "_", " "))
	for i, word := range words {
		if words[i] = spellings[word]; words[i] == "" {
			letters := []rune(word)
			words[i] = string(unicode.ToUpper(letters[0])) + string(letters[1:])
		}
	}
	return strings.Join(words, " ")
}
