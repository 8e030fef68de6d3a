package vault

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestValuesSurviveAndAreNotStoredInClear(t *testing.T) {
	for _, passphrase := range []string{"", "a passphrase"} {
		t.Setenv(KeyVariable, passphrase)
		dir := t.TempDir()
		for _, key := range []string{"one", "two"} {
			if err := At(dir).Put(map[string]string{key: "hunter-" + key}); err != nil {
				t.Fatal(err)
			}
		}
		if value, err := At(dir).Get("one"); value != "hunter-one" {
			t.Fatal(value, err)
		}
		if _, err := At(dir).Get("three"); err == nil || !strings.Contains(err.Error(), "enter the value again") {
			t.Error(err)
		}
		files, _ := filepath.Glob(filepath.Join(dir, "*"))
		for _, path := range files {
			data, _ := os.ReadFile(path)
			if info, _ := os.Stat(path); strings.Contains(string(data), "hunter") || info.Mode().Perm() != 0o600 {
				t.Errorf("%s, %v: %s", path, info.Mode(), data)
			}
		}
		if want := map[bool]int{true: 2, false: 1}[passphrase == ""]; len(files) != want {
			t.Errorf("with passphrase %q: %v", passphrase, files)
		}
	}
}

func TestAWrongKeyChangesNothing(t *testing.T) {
	dir := t.TempDir()
	t.Setenv(KeyVariable, "right")
	if err := At(dir).Put(map[string]string{"k": "v"}); err != nil {
		t.Fatal(err)
	}
	for _, wrong := range []string{"wrong", ""} {
		t.Setenv(KeyVariable, wrong)
		if err := At(dir).Put(map[string]string{"other": "w"}); err == nil || !strings.Contains(err.Error(), KeyVariable) {
			t.Errorf("%q: %v", wrong, err)
		}
	}
	t.Setenv(KeyVariable, "right")
	if value, err := At(dir).Get("k"); value != "v" {
		t.Fatal(err)
	}
}
