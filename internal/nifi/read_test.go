package nifi_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"penstock/internal/flow"
	"penstock/internal/nifi"
)

func zipped(data []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write(data)
	_ = w.Close()
	return out.Bytes()
}

func TestEncodings(t *testing.T) {
	for _, plain := range [][]byte{fixture(t, "template.xml"), definition(processors(part("LogMessage", "log-message", "é")))} {
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(bytes.Replace(plain, []byte("UTF-8"), []byte("UTF-16"), 1))
		for _, file := range [][]byte{zipped(plain), wide, append([]byte("\uFEFF"), plain...)} {
			if !nifi.Recognises(file) || !bytes.Equal(flow.Marshal(mustImport(t, file).Flow), flow.Marshal(mustImport(t, plain).Flow)) {
				t.Errorf("%.20q is read differently", file)
			}
		}
	}
	if nifi.Recognises([]byte(`{"processors": {}}`)) {
		t.Error("a flow of Penstock's in JSON is taken for NiFi's")
	}
}

func TestWhatCannotBeRead(t *testing.T) {
	bomb := bytes.Repeat(zipped(bytes.Repeat([]byte(" "), 1<<20)), 200)
	for want, file := range map[string]string{
		"is no flow definition": "<html/>",
		"line 2":                "{\n]",
		"line 3":                "<template>\n<snippet>\n</template>",
		"processors cannot be":  `{"flowContents":{"processors":"x"}}`,
		"unexpected EOF":        string(zipped(fixture(t, "template.xml"))[:100]),
		"larger than 128 MB":    string(bomb),
		"nested too deep":       strings.Repeat("<a>", 1000),
		"nested more than":      `{"flowContents":` + strings.Repeat(`{"processGroups":[`, 40) + strings.Repeat("]}", 40) + "}",
		"more than 20000":       `{"flowContents":{"funnels":[{}` + strings.Repeat(",{}", 20_000) + "]}}",
		"invalid character":     `<!DOCTYPE t [<!ENTITY e "x">]><template><snippet/><name>&e;</name></template>`,
	} {
		if _, err := nifi.Import(strings.NewReader(file), registry); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
	if _, err := nifi.Import(io.MultiReader(), registry); err == nil {
		t.Error("an empty file is read")
	}
}

func FuzzImport(f *testing.F) {
	f.Add(fixture(f, "template.xml"))
	f.Add(fixture(f, "instance.xml"))
	for _, c := range traps {
		f.Add(definition(c.flow))
		exported, _ := nifi.Export(mustImport(f, definition(c.flow)).Flow, registry)
		f.Add(exported)
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		for _, into := range []*nifi.Into{nil, {}} {
			imported, err := into.Import(bytes.NewReader(file), registry)
			if err != nil {
				return
			}
			text := flow.Marshal(imported.Flow)
			if _, problems := flow.Parse(text); len(problems) > 0 && len(text) > 1 {
				t.Fatalf("%s%s", problems.Format("flow"), text)
			}
			exported, _ := nifi.Export(imported.Flow, registry)
			mustImport(t, exported)
		}
	})
}
