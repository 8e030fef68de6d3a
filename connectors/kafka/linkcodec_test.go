package kafka

import (
	"bufio"
	"bytes"
	"context"
	"testing"

	"penstock/component"
	"penstock/component/componenttest"
)

type stepFunc func(component.Session)

func (f stepFunc) Process(_ context.Context, s component.Session) error { f(s); return nil }

func FuzzReadFlowFile(f *testing.F) {
	seed := component.NewFlowFile(component.ID{Origin: 1, Serial: 2})
	seed.Content.Size, seed.Content.Schema = 2, "schema"
	f.Add(append(appendHead(nil, &seed), "ab"...))
	f.Add([]byte{1, 1, 1, 0, 255, 255, 255, 255, 15, 255, 255, 255, 255, 255, 15})
	f.Fuzz(func(t *testing.T, message []byte) {
		componenttest.New(t, &component.Spec{Type: "read", Source: true, NewProcessor: func(*component.Config) (component.Processor, error) {
			return stepFunc(func(s component.Session) {
				first, err := readFlowFile(s, bufio.NewReader(bytes.NewReader(message)))
				if err != nil {
					return
				}
				content, _ := s.Bytes(first.Content)
				again, err := readFlowFile(s, bufio.NewReader(bytes.NewReader(append(appendHead(nil, &first), content...))))
				if err != nil || !bytes.Equal(appendHead(nil, &again), appendHead(nil, &first)) {
					t.Fatal(err, first, again)
				}
			}), nil
		}}, nil).Run()
	})
}
