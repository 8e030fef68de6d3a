package filesys

import (
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
)

// numberLimit is how many numbers are tried before a name.
const numberLimit = 999

// claim settles the name that a parcel will get.
func (d *Delivery[M]) claim(p *parcel[M]) error {
	wanted, err := p.name, d.checkName(p)
	for n := 1; d.Conflict == Number && errors.Is(err, fs.ErrExist) && n <= numberLimit; n++ {
		p.name = strconv.Itoa(n) + "." + wanted
		err = d.checkName(p)
	}
	if err == nil {
		d.claimed[p.path()] = true
	}
	return err
}

func (d *Delivery[M]) checkName(p *parcel[M]) error {
	info, err := p.dir.Lstat(p.name)
	switch taken := err == nil || d.claimed[p.path()]; {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	case err == nil && info.IsDir():
		return fmt.Errorf("%s is a directory", p.path())
	case taken && d.Conflict != Replace:
		return fs.ErrExist
	case !taken && d.Admit != nil:
		return d.Admit(p.dir)
	}
	return nil
}

// recallNote reports whether an earlier step staged the file, and takes over the name that it chose.
func (d *Delivery[M]) recallNote(p *parcel[M]) bool {
	name, noted := strings.CutPrefix(string(d.Session.State(p.key)), p.dir.Identity()+" ")
	if _, unnumbered, _ := strings.Cut(name, "."); noted && d.Conflict == Number && unnumbered == p.name {
		p.name = name
	}
	return noted && name == p.name
}

func (p *parcel[M]) attemptKey() string { return p.key + ".attempt" }

// recallAttempt reports whether an earlier step began to write towards the same path.
func (d *Delivery[M]) recallAttempt(p *parcel[M]) bool {
	if !d.Attempts {
		return false
	}
	count, note, _ := strings.Cut(string(d.Session.State(p.attemptKey())), " ")
	p.attempt, _ = strconv.Atoi(count)
	return note == string(p.note())
}

// beginAttempts records the staged names before they are used, so that the next attempt can clear them away.
func (d *Delivery[M]) beginAttempts(parcels []*parcel[M]) error {
	if !d.Attempts || len(parcels) == 0 {
		return nil
	}
	intents := map[string][]byte{}
	for _, p := range parcels {
		p.attempt++
		intents[p.attemptKey()] = fmt.Appendf(nil, "%d %s", p.attempt, p.note())
	}
	return d.Session.Sync(intents)
}

func (p *parcel[M]) staged() string {
	switch {
	case p.inPlace:
		return p.name
	case p.attempt > 0:
		return StagingPrefix + p.key + "." + strconv.Itoa(p.attempt)
	}
	return StagingPrefix + p.key
}

// discard leaves a file under its final name alone, as that may be another's.
func (p *parcel[M]) discard() {
	if !p.inPlace {
		p.dir.Discard(p.staged())
	}
}
