package versions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/config"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"github.com/go-git/go-git/v5/plumbing/transport/http"
	"github.com/go-git/go-git/v5/storage/memory"

	"penstock/internal/flow"
)

// maxHistory bounds the copy of a server's branch.
const maxHistory = 512 << 20

// remote is a branch on a git server, with a copy in memory that each call brings up to date.
type remote struct {
	registry flow.Registry
	branch   plumbing.ReferenceName
	// stored looks in the vault.
	stored func(key string) (string, error)
	copy   *boundedStorage
}

type boundedStorage struct {
	*memory.Storage
	size int64
}

func (b *boundedStorage) SetEncodedObject(o plumbing.EncodedObject) (plumbing.Hash, error) {
	if b.size += o.Size(); b.size > maxHistory {
		return plumbing.ZeroHash, fmt.Errorf("the branch's history is larger than the limit of %d MB; give the flows a repository of their own", maxHistory>>20)
	}
	return b.Storage.SetEncodedObject(o)
}

// password is read for each call, as tokens are rotated.
func (r *remote) password() (string, error) {
	switch p := r.registry.Password; {
	case p.Stored != "":
		return r.stored(p.Stored)
	case p.File != "":
		data, err := os.ReadFile(p.File)
		return strings.TrimRight(string(data), "\r\n"), err
	case p.Env != "" && os.Getenv(p.Env) == "":
		return "", fmt.Errorf("its password needs the environment variable %s", p.Env)
	default:
		return os.Getenv(p.Env), nil
	}
}

func (r *remote) call(work func(server *git.Remote, auth transport.AuthMethod, certificates []byte) error) error {
	password, err := r.password()
	var certificates []byte
	if err == nil && r.registry.Certificates != "" {
		certificates, err = os.ReadFile(r.registry.Certificates)
	}
	if err != nil {
		return err
	}
	var auth transport.AuthMethod
	if password != "" || r.registry.Username != "" {
		auth = &http.BasicAuth{Username: cmp.Or(r.registry.Username, "git"), Password: password}
	}
	err = work(git.NewRemote(r.copy, &config.RemoteConfig{Name: git.DefaultRemoteName, URLs: []string{r.registry.URL}}), auth, certificates)
	switch {
	case err == nil || errors.Is(err, git.NoErrAlreadyUpToDate):
		return nil
	case errors.Is(err, transport.ErrAuthenticationRequired) || errors.Is(err, transport.ErrAuthorizationFailed):
		return errors.New("the server refuses the username and password, or their right to do this")
	}
	// The error may quote a whole page of the server's.
	message := err.Error()
	if password != "" {
		message = strings.ReplaceAll(message, password, "********")
	}
	return fmt.Errorf("%.300s", strings.Join(strings.Fields(message), " "))
}

func (r *remote) latest(ctx context.Context, _ bool) (storer.EncodedObjectStorer, plumbing.Hash, error) {
	if r.copy == nil {
		r.copy = &boundedStorage{Storage: memory.NewStorage()}
	}
	var head plumbing.Hash
	size := r.copy.size
	err := r.call(func(server *git.Remote, auth transport.AuthMethod, certificates []byte) error {
		specs := []config.RefSpec{config.RefSpec("+" + r.branch + ":" + r.branch)}
		err := server.FetchContext(ctx, &git.FetchOptions{RefSpecs: specs, Tags: git.NoTags, Auth: auth, CABundle: certificates})
		if errors.Is(err, transport.ErrEmptyRemoteRepository) || errors.Is(err, git.NoMatchingRefSpecError{}) {
			return r.copy.RemoveReference(r.branch)
		} else if err != nil && !errors.Is(err, git.NoErrAlreadyUpToDate) {
			return err
		}
		ref, err := r.copy.Reference(r.branch)
		if err == nil {
			head = ref.Hash()
		}
		return err
	})
	if err != nil && r.copy.size != size {
		r.copy = nil // it may have a commit without its files, which would never be fetched again
	}
	return r.copy, head, err
}

// advance never forces, so the server refuses it unless its branch is still where it was.
func (r *remote) advance(ctx context.Context, _, to plumbing.Hash, _ []plumbing.Hash) error {
	const outgoing = "refs/outgoing"
	if err := r.copy.SetReference(plumbing.NewHashReference(outgoing, to)); err != nil {
		return err
	}
	defer func() { _ = r.copy.RemoveReference(outgoing) }() // a map in memory
	return r.call(func(server *git.Remote, auth transport.AuthMethod, certificates []byte) error {
		return server.PushContext(ctx, &git.PushOptions{RefSpecs: []config.RefSpec{config.RefSpec(outgoing + ":" + r.branch)}, Auth: auth, CABundle: certificates})
	})
}
