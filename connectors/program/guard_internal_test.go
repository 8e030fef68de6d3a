package program

import (
	"errors"
	"strings"
	"testing"

	"penstock/component"
	"penstock/component/componenttest"
)

// verdict fills in a command whose words are divided by bars. It runs nothing.
func verdict(t testing.TB, line, value string, more componenttest.Properties) (call, error) {
	t.Helper()
	path, arguments, _ := strings.Cut(line, "|")
	properties := componenttest.Properties{"command_path": path, "command_arguments": arguments, "argument_delimiter": "|"}
	for key, value := range more {
		properties[key] = value
	}
	config, err := componenttest.Configure(ExecuteStreamCommand, properties)
	if err != nil {
		return call{}, err
	}
	p, err := newStreamCommand(config)
	if err != nil {
		return call{}, err
	}
	f := &component.FlowFile{}
	f.Set("v", value)
	return p.(*streamCommand).fill(f)
}

func TestGuard(t *testing.T) {
	for _, c := range []struct {
		line, value string
		want        error
	}{
		{"${v}", "cat", errPicks},
		{"/opt/bin/${v}.sh", "a", errPicks},
		{"env|A=1|${v}", "cat", errPicks},
		{"env|A=${v}|cat", "a b", nil},
		{"timeout|5|python3.9|-u|${v}", "a.py", errPicks},
		{"sudo|-u|bob|${v}", "cat", errPicks},
		{"sudo|-n|-u|${v}|cat|${v}", "bob", nil},
		{"timeout|${v}|cat", "5", nil},
		{"flock|/run/lock|-c|cat ${v}", "a;b", errInCode},
		{"grep|bash|${v}", "a b", nil},
		{"sh|-c|A=1 sudo -u bob python3 ${v}", "a.py", errPicks},
		{"sh|-c|python3 a.py ${v}", "a.csv", nil},
		{"python3|a.py|-c|${v}", "a b; c", nil},
		{"python3|-m|${v}", "a", errPicks},
		{"python3|-c|${v}", "a", errPicks},
		{"python3|-c|print('${v}')", "a.csv", nil},
		{"python3|-c|print('${v}')", "');a('", errInCode},
		{"python3|-c|import sys|${v}", "a b", nil},
		{"java|-Xmx1g|-jar|${v}", "a.jar", errPicks},
		{"java|-cp|a.jar|Main|${v}", "a b", nil},
		{"perl|-ne|print if /${v}/", "a/e", errInCode},
		{"perl|-e|1;|-e|print '${v}'", "a b", errInCode},
		{"node|--eval=f('${v}')", "a'", errInCode},
		{"sed|s/a/${v}/", "b/e", errInCode},
		{"sed|-n|-e|p|-e|s/a/${v}/", "b", nil},
		{"sed|-i.keep|s/a/b/|${v}", "a b", nil},
		{"awk|-v|x=${v}|{print x}|${v}", "a b", nil},
		{"awk|-F|,|{print ${v}}", "system(1)", errInCode},
		{"sh|-c|${v}", "true", errPicks},
		{"sh|-c|cd /tmp && sudo ${v}", "true", errPicks},
		{"sh|-c|echo $(./${v})", "true", errPicks},
		{"cmd|/c ${v}", "dir", errPicks},
		{"/bin/bash|-euo|pipefail|-c|gzip ${v}", "données-1.csv", nil},
		{"bash|-lc|gzip ${v}", "a; b", errInCode},
		{"bash|-c|gzip '${v}'", "-r", errOption},
		{"bash|-c|rm -r /data/${v}", "", errInCode},
		{"bash|-c|cat /data/${v} >out", "..", errClimbs},
		{"bash|-c|X=${v} run >${v}", "a", nil},
		{"bash|-c|cat $1|sh|${v}", "a; b", nil},
		{"docker|exec|db|sh|-c|cat ${v}", "`b`", errInCode},
		{"ssh|-p|22|host|cat|${v}", "a;b", errInCode},
		{"ssh|-p|22|host|cat|${v}", "a.csv", nil},
		{"ssh|-p|22|host|${v}", "halt", errPicks},
		{"ssh|${v}|uptime", "-oA=b", errOption},
		{"ls|${v}", "-l", errOption},
		{"ls|${missing}${v}", "-l", errOption},
		{"ls|--|a|${v}", "-l", nil},
		{"ls|--hide=${v}|./${v}", "-l", nil},
		{"plot|--low|${v}", "-1.5", nil},
		{"plot|--low|${v}", "-inf", errOption},
		{"kill|${v}", "-1", errOption},
		{"cat|/data/${v}", "../etc", errClimbs},
		{"cat|/data/${v}${v}/x", ".", errClimbs},
		{"cat|../data/${v}.csv", "a/b..", nil},
		{"rm|-r|${v}/", "", errRoot},
		{"echo|${v}", "a\x00", errHasNul},
	} {
		if _, err := verdict(t, c.line, c.value, nil); !errors.Is(err, c.want) {
			t.Errorf("%s with %q: got %v, want %v", c.line, c.value, err, c.want)
		}
	}
}

func TestTrustedValues(t *testing.T) {
	trusted := componenttest.Properties{"trusted_values": "gzip|-[19]"}
	for _, c := range []struct {
		line, value string
		want        error
	}{{"${v}", "gzip", nil}, {"${v}", "gzip2", errPicks}, {"gzip|${v}", "-9", nil}, {"gzip|${v}", "-r", errOption}} {
		if _, err := verdict(t, c.line, c.value, trusted); !errors.Is(err, c.want) {
			t.Errorf("%s with %q: got %v, want %v", c.line, c.value, err, c.want)
		}
	}
}

func TestDirectoryCanChooseTheProgram(t *testing.T) {
	for line, want := range map[string]error{"./run": errPicks, "node|index.js": errPicks, "node|/opt/index.js": nil, "sudo|ls": nil} {
		if _, err := verdict(t, line, "a", componenttest.Properties{"working_directory": "/data/${v}"}); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", line, err, want)
		}
	}
}

func TestACutLeavesNoPartOfASecret(t *testing.T) {
	const secret = "ZYXWVUTS"
	for padding := maxErrorText - 2*len(secret); padding <= maxErrorText; padding++ {
		var said tail
		_, _ = said.Write([]byte("a" + secret + strings.Repeat("a", padding)))
		if text := said.text(secrets{secret}); strings.ContainsAny(text, secret) {
			t.Fatalf("%.20s", text)
		}
	}
}

func FuzzValuesAddNoArguments(f *testing.F) {
	f.Add(`sh|-c|"a|b" ${v}|${v}`, `x|"y`)
	f.Add(`env|ssh|-p|${v}/`, `..`)
	f.Fuzz(func(t *testing.T, line, value string) {
		plain, plainErr := verdict(t, line, "a", nil)
		if got, err := verdict(t, line, value, nil); err == nil && plainErr == nil && (len(got.arguments) != len(plain.arguments) || got.program != plain.program) {
			t.Errorf("%q, and with a plain value %q", got.arguments, plain.arguments)
		}
	})
}
