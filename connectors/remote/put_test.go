//go:build integration

package remote

import (
	"math/rand/v2"
	"os"
	"strconv"
	"testing"
	"time"
)

func randomText(size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size)}).Read(data)
	return string(data)
}

// roundTrip has sizes at the edges of packets.
func (a *area) roundTrip(p properties) {
	p["reject_zero_byte_files"] = "false"
	put, contents := a.runner(a.put, p), map[string]string{}
	for i, size := range []int{0, 1, smallPacket - 1, smallPacket, smallPacket + 1, largePacket, largePacket + 1, 2 * largePacket, 9<<20 + 7} {
		name := []string{"-l ", " ü*", "%s;"}[i%3] + strconv.Itoa(size)
		contents[name] = randomText(size)
		put.Enqueue(contents[name], "filename", name)
	}
	put.Run()
	expectCauses(a, put.Collect("failure"))
	delete(p, "reject_zero_byte_files")
	get := a.runner(a.get, p)
	get.Run()
	for _, result := range get.Collect("success") {
		if want, sent := contents[result.Get("filename")]; !sent || result.Data != want {
			a.Errorf("%q came back with %d other bytes", result.Get("filename"), len(result.Data))
		}
		delete(contents, result.Get("filename"))
	}
	if len(contents) > 0 {
		a.Errorf("%d files did not come back: %v", len(contents), get.Reports)
	}
	a.expect()
}

func TestRoundTrip(t *testing.T) { eachServer(t, func(a *area) { a.roundTrip(properties{}) }) }

func TestConflicts(t *testing.T) {
	eachServer(t, func(outer *area) {
		for _, c := range []struct {
			given        properties
			relationship string
			want         []string
		}{
			{properties{}, "failure", []string{"a=old"}},
			{properties{"conflict_resolution": "REJECT"}, "reject", []string{"a=old"}},
			{properties{"conflict_resolution": "IGNORE"}, "success", []string{"a=old"}},
			{properties{"conflict_resolution": "REPLACE"}, "success", []string{"a=2"}},
			{properties{"conflict_resolution": "RENAME"}, "success", []string{"1.a=1", "2.a=2", "a=old"}},
			{properties{"dot_rename": "false"}, "failure", []string{"a=old"}},
			{properties{"dot_rename": "false", "conflict_resolution": "REPLACE"}, "success", []string{"a=2"}},
		} {
			a := newArea(outer.T, outer.account)
			a.write("a=old")
			r := a.runner(a.put, c.given)
			r.Enqueue("1", "filename", "a")
			r.Enqueue("2", "filename", "a")
			r.Run()
			if results := r.Expect(c.relationship, "1", "2"); len(c.want) > 1 {
				a.expectAttributes(results[1], map[string]string{"filename": "2.a"})
			}
			a.expect(c.want...)
		}
	})
}

func TestPutStaysInItsDirectory(t *testing.T) {
	eachServer(t, func(a *area) {
		a.write("out/taken/x=1", "keep=1")
		r := a.runner(a.put, properties{"remote_path": a.dir + "/out/${sub}", "create_directory": "true"})
		r.Enqueue("x", "filename", "../a")
		r.Enqueue("x", "filename", `..\a`)
		r.Enqueue("x", "filename", "a", "sub", "..")
		r.Enqueue("x", "filename", "taken")
		r.Enqueue("", "filename", "empty")
		r.Enqueue("good", "filename", "a", "sub", "new/er")
		causes := []string{"not the name of a file", "leads out", "outside", "taken"}
		if a.protocol == ftpProtocol {
			r.Enqueue("x", "filename", "a\r\nDELE ../keep")
			causes = append(causes, "cannot carry")
		} else {
			check(a, os.Symlink("..", a.path("out/up")))
			r.Enqueue("x", "filename", "up/a")
			causes = append(causes, "symbolic link")
		}
		r.Run()
		expectCauses(a, r.Collect("failure"), causes...)
		r.Expect("reject", "")
		a.expect("keep=1", "out/new/er/a=good", "out/taken/x=1")
	})
}

func TestPutRefused(t *testing.T) {
	eachServer(t, func(a *area) {
		check(a, os.Mkdir(a.path("locked"), 0o555))
		r := a.runner(a.put, nil)
		r.Enqueue("1", "filename", "locked/a")
		r.Enqueue("2", "filename", "missing/a")
		r.Enqueue("3", "filename", "a")
		r.Run()
		expectCauses(a, r.Collect("failure"), "locked", "create_directory")

		r = a.runner(a.put, properties{"remote_path": a.path("locked")})
		r.Enqueue("4", "filename", "a")
		expectOutage(a, r, "locked")
		check(a, os.Chmod(a.path("locked"), 0o755))
		r.Run()
		a.expect("a=3", "locked/a=4")
	})
}

func TestPutMetadata(t *testing.T) {
	eachServer(t, func(a *area) {
		given, mode := properties{"last_modified_time": "${when}"}, os.FileMode(0o644)
		if a.owners {
			given["permissions"], given["remote_owner"], mode = "rw-r-----", "${owner}", 0o640
		}
		r := a.runner(a.put, given)
		r.Enqueue("1", "filename", "a", "when", "2024-01-31T09:30:07+0100")
		r.Enqueue("2", "filename", "b", "when", "soon")
		causes := []string{"last_modified_time"}
		if a.owners {
			r.Enqueue("3", "filename", "c", "owner", "4321")
			causes = append(causes, "remote_owner")
		}
		r.Run()
		expectCauses(a, r.Collect("failure"), causes...)
		a.expect("a=1")
		info, err := os.Stat(a.path("a"))
		if check(a, err); a.owners && info.Mode() != mode || !info.ModTime().Equal(time.Date(2024, 1, 31, 8, 30, 7, 0, time.UTC)) {
			a.Errorf("got %s and %s", info.Mode(), info.ModTime())
		}
	})
}
