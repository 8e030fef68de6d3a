package mail

import (
	"fmt"
	"net/mail"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/idna"

	"penstock/component"
	"penstock/internal/lang/expr"
)

// addressList is a property such as to, divided before it is filled in, so that no value adds an entry.
type addressList struct {
	key     string
	entries []addressEntry
	// valueLists lets an entry that is a lone expression be a list.
	valueLists bool
}

type addressEntry struct {
	name, address expr.Template
	// named says that the address stands in angle brackets, and lone that the entry is just one expression.
	named, lone bool
	fixed       *mail.Address
}

func newAddressList(config *component.Config, key string) (list addressList, err error) {
	list = addressList{key: key, valueLists: config.Bool("allow_address_lists")}
	if !config.Has(key) {
		return list, nil
	}
	var scanner listScanner
	entries := [][]expr.Part{nil}
	for _, part := range config.Template(key).Parts {
		if part.Expression != nil {
			entries[len(entries)-1] = append(entries[len(entries)-1], part)
			continue
		}
		for i, piece := range scanner.split(part.Text) {
			if i > 0 {
				entries = append(entries, nil)
			}
			entries[len(entries)-1] = append(entries[len(entries)-1], expr.Part{Text: piece})
		}
	}
	for _, parts := range entries {
		if !slices.ContainsFunc(parts, isWritten) {
			continue
		}
		entry, err := newAddressEntry(parts)
		if err != nil {
			return list, component.Invalid(key, "%w", err)
		}
		list.entries = append(list.entries, entry)
	}
	return list, nil
}

func isExpression(p expr.Part) bool { return p.Expression != nil }

func isWritten(p expr.Part) bool { return strings.TrimSpace(p.Text) != "" }

func newAddressEntry(parts []expr.Part) (e addressEntry, err error) {
	e.address.Parts = parts
	if !slices.ContainsFunc(parts, isExpression) {
		text, _ := e.address.Render(nil)
		if e.fixed, err = mail.ParseAddress(strings.TrimSpace(text)); err != nil {
			return e, notAnAddress(text)
		}
		return e, forSending(e.fixed)
	}
	for i, part := range parts {
		if before, after, found := strings.Cut(part.Text, "<"); found && part.Expression == nil {
			e.name.Parts = append(slices.Clone(parts[:i]), expr.Part{Text: before})
			e.address.Parts, e.named = append([]expr.Part{{Text: after}}, parts[i+1:]...), true
		}
	}
	for i, part := range e.name.Parts {
		if part.Expression == nil {
			e.name.Parts[i].Text = strings.ReplaceAll(part.Text, `"`, "")
		}
	}
	e.lone = len(slices.DeleteFunc(slices.Clone(parts), func(p expr.Part) bool { return !isWritten(p) })) == 1
	return e, nil
}

func notAnAddress(text string) error {
	return fmt.Errorf("%.200q is not an address; write one as name@example.org or Name <name@example.org>", strings.TrimSpace(text))
}

func (l addressList) render(f *component.FlowFile) (all []*mail.Address, err error) {
	for _, entry := range l.entries {
		addresses, err := entry.render(f)
		if err == nil && len(addresses) > 1 && !l.valueLists {
			err = fmt.Errorf("one ${} gives %d addresses; set allow_address_lists if that is meant", len(addresses))
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", l.key, err)
		}
		all = append(all, addresses...)
	}
	return all, nil
}

func (e addressEntry) render(f *component.FlowFile) (addresses []*mail.Address, err error) {
	if e.fixed != nil {
		return []*mail.Address{e.fixed}, nil
	}
	text, err := e.address.Render(f)
	if text = strings.TrimSpace(text); err != nil || e.lone && text == "" {
		return nil, err
	}
	if e.lone {
		if addresses, err = mail.ParseAddressList(text); err != nil {
			return nil, notAnAddress(text)
		}
	} else {
		if e.named {
			text = strings.TrimSpace(strings.TrimSuffix(text, ">"))
		}
		// It must be read as it stands, or a value could make a comment of the domain beside it. Some servers route by % and !.
		address, err := mail.ParseAddress(text)
		if err != nil || address.Address != text || strings.ContainsAny(text, "%!") {
			return nil, notAnAddress(text)
		}
		if address.Name, err = e.name.Render(f); err != nil {
			return nil, err
		}
		addresses = append(addresses, address)
	}
	for _, address := range addresses {
		if err := forSending(address); err != nil {
			return nil, err
		}
	}
	return addresses, nil
}

// The limits of SMTP, and of what is folded well.
const (
	maxAddress = 254
	maxName    = 900
)

// forSending refuses a mailbox that would need quotes, and spells the domain in ASCII.
func forSending(a *mail.Address) (err error) {
	at := strings.LastIndexByte(a.Address, '@')
	local, domain := a.Address[:at], a.Address[at+1:]
	if !isASCII(domain) {
		domain, err = idna.Lookup.ToASCII(domain)
	}
	if err != nil || len(a.Address) > maxAddress || len(a.Name) > maxName || strings.ContainsAny(local, `"(),:;<>@[\] `) || strings.ContainsFunc(a.Address, unicode.IsControl) {
		return notAnAddress(a.Address)
	}
	a.Name, a.Address = oneLine(a.Name), local+"@"+domain
	return nil
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(c rune) bool { return c > unicode.MaxASCII })
}

// oneLine makes a blank of each run of line ends and other control characters.
func oneLine(text string) string {
	return strings.TrimSpace(strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, "\uFFFD"), unicode.IsControl), " "))
}
