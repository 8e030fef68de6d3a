package status

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"penstock/internal/live"
	"penstock/internal/server/rest"
)

const (
	maxStreams   = 256
	eventPeriod  = time.Second
	quietPeriod  = 15 * time.Second
	writeTimeout = 30 * time.Second
)

// stream sends one client what has changed since it last did.
type stream struct {
	*Reporter
	request *rest.Request
	groupID string
	// sent has the last data of each kind of event.
	sent         map[string][]byte
	lastBulletin int64
	pending      bytes.Buffer
}

func (r *Reporter) events(w http.ResponseWriter, request *rest.Request) error {
	s := &stream{Reporter: r, request: request, groupID: cmp.Or(request.URL.Query().Get("group"), "root"), sent: map[string][]byte{}}
	if _, err := rest.Find(r.service.Now().Index, s.groupID, live.Group); err != nil {
		return err
	}
	select {
	case r.streams <- struct{}{}:
		defer func() { <-r.streams }()
	default:
		return rest.Errorf(http.StatusTooManyRequests, "%d event streams are open already", maxStreams)
	}
	ctx := request.Context()
	if expires := request.User.Expires; !expires.IsZero() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, expires)
		defer cancel()
	}
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no") // for nginx
	s.run(ctx, w)
	return nil
}

func (s *stream) run(ctx context.Context, w http.ResponseWriter) {
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Time{}) // if there can be none, there is none
	for wrote, goOn := time.Now(), true; goOn && ctx.Err() == nil; {
		changed := s.service.Changed()
		if goOn = s.gather(); s.pending.Len() == 0 && time.Since(wrote) > quietPeriod {
			s.pending.WriteString(": still here\n\n") // or a proxy would hang up
		}
		if s.pending.Len() > 0 {
			wrote = time.Now()
			_ = control.SetWriteDeadline(wrote.Add(writeTimeout))
			if _, err := s.pending.WriteTo(w); err != nil || control.Flush() != nil {
				return
			}
		}
		select {
		case <-changed:
			time.Sleep(eventPeriod / 20) // a burst of edits is one event
		case <-time.After(eventPeriod):
		case <-ctx.Done():
		}
	}
}

// gather reports whether the group is still there.
func (s *stream) gather() bool {
	snapshot := s.service.Now()
	s.add("flow", map[string]any{"snapshot": snapshot.Number})
	group := snapshot.Item(s.groupID)
	if group == nil {
		return false
	}
	report := s.Read(snapshot, s.request)
	s.add("status", map[string]any{"group": report.group(group, 1).Snapshot, "controller": s.controller(report)})
	if posted := s.bulletinsAfter(s.lastBulletin); len(posted) > 0 {
		s.lastBulletin = posted[len(posted)-1].ID
		s.add("bulletins", Board{Bulletins: report.place(posted[max(0, len(posted)-maxBulletins):])})
	}
	return true
}

func (s *stream) add(kind string, body any) {
	data, _ := json.Marshal(body) // plain data cannot fail
	if !bytes.Equal(data, s.sent[kind]) {
		s.sent[kind] = data
		fmt.Fprintf(&s.pending, "event: %s\ndata: %s\n\n", kind, data)
	}
}
