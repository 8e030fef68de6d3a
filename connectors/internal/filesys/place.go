package filesys

import (
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"penstock/component"
)

// Namespace is how one file system names files.
type Namespace interface {
	// Resolve returns the clean, absolute form of a path, or why it may not be used.
	Resolve(path string) (string, error)
	// URL names an absolute path among those of all file systems.
	URL(path string) string
}

// Place is a path with ${} in it. No attribute can lead out of its Base.
type Place struct {
	// Base is the whole directories before the first ${}, or all of a constant path.
	Base     string
	Constant bool

	names    Namespace
	key      string
	template *component.Template
}

// NewPlace reads the property key.
func NewPlace(names Namespace, config *component.Config, key string) (*Place, error) {
	p := &Place{names: names, key: key, template: config.Template(key)}
	base, constant := p.template.Prefix()
	if p.Constant = constant; !constant {
		base, _ = path.Split(base)
	}
	var err error
	if p.Base, err = names.Resolve(base); err != nil {
		return nil, component.Invalid(key, "%w", err)
	}
	return p, nil
}

// Locate returns where in the place a file of this name belongs: a directory below Base, and a name in that.
func (p *Place) Locate(f *component.FlowFile, filename string) (dir, name string, err error) {
	sub, name := path.Split(filename)
	if !filepath.IsLocal(filename) || name == "" || name == "." || name == ".." || strings.HasPrefix(name, StagingPrefix) {
		return "", "", fmt.Errorf("filename %q is not the name of a file inside the directory", filename)
	}
	wanted, err := p.template.Render(f)
	if err != nil {
		return "", "", fmt.Errorf("%s: %w", p.key, err)
	}
	full, err := p.names.Resolve(wanted)
	if err == nil {
		_, err = p.names.Resolve(path.Join(full, sub, name))
	}
	if err != nil {
		return "", "", err
	}
	dir, inside := Below(p.Base, path.Join(full, sub))
	if !inside {
		return "", "", fmt.Errorf("directory %q is outside %s; attributes can only choose a directory below the fixed part", wanted, p.Base)
	}
	return dir, name, nil
}

// Below returns a clean path relative to base, if it is base or inside it.
func Below(base, full string) (relative string, inside bool) {
	if full == base {
		return ".", true
	}
	return strings.CutPrefix(full, strings.TrimSuffix(base, "/")+"/")
}

// BaseDirectory is the property that a Fence is widened or narrowed with.
var BaseDirectory = component.Property{
	Key: "base_directory", Kind: component.Text,
	Help: "The directory that paths must stay inside. By default it is the fixed part of the path or, if there is none, any directory that the flow lists.",
}

// Fence bounds the existing files that attributes may choose.
type Fence struct {
	names Namespace
	// base is empty when the listed directories are the bound.
	base string
	// Listed reports whether a processor of the flow offers the directory at a URL.
	Listed func(url string) bool
}

// NewFence bounds paths that start with prefix, which is all of the path if it is constant.
func NewFence(names Namespace, config *component.Config, key, prefix string, constant bool) (fence Fence, err error) {
	fence.names = names
	dir, _ := path.Split(prefix)
	switch {
	case config.Has(BaseDirectory.Key):
		key = BaseDirectory.Key
		fence.base, err = names.Resolve(config.Text(key))
	case constant:
		fence.base, err = names.Resolve(prefix)
		fence.base = path.Dir(fence.base)
	case dir != "":
		if fence.base, err = names.Resolve(dir); fence.base == "/" {
			fence.base = ""
		}
	}
	if err != nil {
		err = component.Invalid(key, "%w", err)
	}
	return fence, err
}

// Fixed reports whether the bound is a directory of its own rather than the listed ones.
func (f Fence) Fixed() bool { return f.base != "" }

// Admit returns the directory that allows an absolute path, and the path inside it.
func (f Fence) Admit(full string) (base, name string, err error) {
	if f.Fixed() {
		if name, inside := Below(f.base, full); inside && name != "." {
			return f.base, name, nil
		}
		return "", "", fmt.Errorf("%s is not inside %s; attributes can only choose a path below the fixed part, or below base_directory", full, f.base)
	}
	for base = full; base != "/"; {
		base = path.Dir(base)
		if f.Listed(f.names.URL(base)) {
			name, _ = Below(base, full)
			return base, name, nil
		}
	}
	return "", "", fmt.Errorf("%s is in no directory that this flow lists; set base_directory to a directory that holds it", full)
}
