package remote

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"penstock/component"
	"penstock/connectors/internal/filesys"
)

const notFound, permissionDenied, commsFailure = "not.found", "permission.denied", "comms.failure"

func fetchSpec(p *protocol) *component.Spec {
	completion := slices.Clone(filesys.FetchProperties)
	conflict := &completion[slices.IndexFunc(completion, func(p component.Property) bool { return p.Key == "move_conflict_strategy" })]
	conflict.OlderKeys, conflict.Choices = []string{"Move Conflict Resolution"}, []string{"Rename", "Replace File|REPLACE", "Keep Existing", "Fail"}
	return &component.Spec{
		Type:       "Fetch" + p.name,
		NiFi:       p.origin("Fetch", nifiFetch),
		Summary:    fmt.Sprintf("Replaces a FlowFile's content with that of a file on an %s server, and can then move or delete the file.", p.name),
		Tags:       []string{p.scheme, "remote", "fetch", "ingest"},
		External:   true,
		Concurrent: true,
		SerialWhen: func(config *component.Config) bool { return config.Text("completion_strategy") != "None" },
		Notes: []string{
			filesys.FetchGuarantee,
			stallNote,
			"A file must be inside the fixed part of `remote_file` (the whole directories before its first `${}`). With no fixed part, as by default, it must be " +
				"inside a directory that a List" + p.name + " of the flow lists, with the same `hostname`, `port` and `username`. `base_directory` overrides both.",
			fmt.Sprintf("`hostname`, `port` and `username` may come from attributes, such as `${%s.remote.host}`, `${%[1]s.remote.port}` and `${%[1]s.listing.user}`. "+
				"They must then be those of a List%s of the flow that has the same `password`; any other goes to `failure` with no connection made.", p.scheme, p.name),
			"A file whose time is less than `quiet_period` ago is waited for. A server that is down is an outage: the FlowFiles stay queued.",
			p.note,
		},
		Properties: fromAttributes(p.allProperties([]component.Property{
			{Key: "remote_file", Kind: component.Expression, Default: "${path}/${filename}", Help: "The file's path. A relative one starts where the login does."},
			quietPeriod,
		}, completion)),
		Relationships: []component.Relationship{
			{Name: component.Success, Help: "FlowFiles with their file's content."},
			{Name: notFound, Unrouted: component.Parks, Help: "FlowFiles whose file does not exist."},
			{Name: permissionDenied, Unrouted: component.Parks, Help: "FlowFiles whose file may not be read."},
			{Name: commsFailure, Unrouted: component.Parks, Help: "FlowFiles whose file changed while it was read. Another try may succeed."},
			{Name: component.Failure, Unrouted: component.Parks, Help: "Others that could not be fetched, with the cause in `error.message`."},
		},
		Writes: []component.WrittenAttribute{
			{Name: component.AttrFilename, Help: "The file's name."},
			{Name: "path", Help: "Its directory."},
			{Name: p.scheme + ".remote.filename", Help: "Its path."},
			{Name: p.scheme + ".remote.host", Help: "The `hostname`."},
			{Name: p.scheme + ".remote.port", Help: "The `port`."},
			{Name: "fetch.failure.reason", Help: "The relationship, if it is not `success`."},
		},
		NewProcessor: func(config *component.Config) (component.Processor, error) {
			all, names, err := newAccounts(p, config)
			if err != nil {
				return nil, err
			}
			f := &fetcher{accounts: all}
			if f.Fetcher, err = filesys.NewFetcher(names, config, "remote_file"); err != nil {
				return nil, err
			}
			f.Describe, f.Refuse = f.describe, refuse
			return f, nil
		},
	}
}

type fetcher struct {
	*accounts
	*filesys.Fetcher
}

func (p *fetcher) Start(env component.Env) error {
	p.env = env
	return p.Fetcher.Start(env)
}

func (p *fetcher) Process(ctx context.Context, s component.Session) error {
	return p.StepAcross(ctx, s, p.accounts)
}

func (p *fetcher) describe(f *component.FlowFile, url string) {
	full := strings.TrimPrefix(url, p.current.URL(""))
	f.SetAll(append(p.current.whereabouts(full), component.Attribute{Name: component.AttrFilename, Value: path.Base(full)},
		component.Attribute{Name: p.protocol.scheme + ".remote.filename", Value: asWritten(full)}))
}

func refuse(s component.Session, f *component.FlowFile, cause error) {
	relationship := component.Failure
	switch {
	case errors.Is(cause, fs.ErrNotExist):
		relationship = notFound
	case errors.Is(cause, fs.ErrPermission):
		relationship = permissionDenied
	case errors.Is(cause, filesys.ErrBusy):
		relationship = commsFailure
	}
	if f.Set("fetch.failure.reason", relationship); relationship == component.Failure {
		s.Fail(f, cause)
	} else {
		filesys.Divert(s, f, relationship, cause)
	}
}

// patientStore reads a file only once it is no longer fresh, so that a writer who is still at it shows in its version.
type patientStore struct {
	*link
	quiet time.Duration
}

func (p patientStore) Open(name filesys.Path) (filesys.File, error) {
	file, err := p.link.Open(name)
	if err != nil {
		return nil, err
	}
	if age := time.Since(time.Unix(0, file.Version().Modified)); age.Abs() < p.quiet {
		// The pings keep the connection open.
		for until := time.Now().Add(p.quiet - max(age, 0)); time.Now().Before(until); {
			time.Sleep(min(time.Until(until), p.dataTimeout/2, time.Second))
			if err := p.judge(p.client.ping()); err != nil {
				return nil, err
			}
		}
	}
	return file, nil
}
