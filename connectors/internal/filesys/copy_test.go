package filesys

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(buffer []byte) (int, error) { return f(buffer) }

func TestCopyLosesNothingOfASourceThatTrickles(t *testing.T) {
	text, broken := strings.Repeat("0123456789", 30_000), errors.New("broken")
	for _, trickle := range []func(io.Reader) io.Reader{iotest.OneByteReader, iotest.HalfReader, iotest.DataErrReader} {
		for end, want := range map[error]error{io.EOF: nil, broken: broken} {
			var out strings.Builder
			size, err := Copy(t.Context(), &out, trickle(io.MultiReader(strings.NewReader(text), iotest.ErrReader(end))))
			if out.String() != text || size != int64(len(text)) || !errors.Is(err, want) {
				t.Errorf("ending with %v: %d bytes written, %d counted, %v", end, out.Len(), size, err)
			}
		}
	}
}

func TestCopyReadsNoMoreOnceCancelled(t *testing.T) {
	for _, each := range []int{0, 1} {
		ctx, cancel := context.WithCancel(t.Context())
		_, err := Copy(ctx, io.Discard, readerFunc(func([]byte) (int, error) {
			if ctx.Err() != nil {
				return 0, errors.New("read again")
			}
			cancel()
			return each, nil
		}))
		if cancel(); !errors.Is(err, context.Canceled) {
			t.Errorf("with %d bytes a read: %v", each, err)
		}
	}
}
