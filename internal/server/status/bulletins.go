package status

import (
	"cmp"
	"log/slog"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"time"

	"penstock/internal/live"
	"penstock/internal/monitor"
	"penstock/internal/server/rest"
)

const (
	withheld = " (the details may quote data, and need the right to read it)"
	// bulletinsPerItem and maxBulletins limit what an entity and the board list.
	bulletinsPerItem = 10
	maxBulletins     = 1000
)

// BulletinHeading is what a bulletin and its entity share.
type BulletinHeading struct {
	ID           int64     `json:"id"`
	GroupID      string    `json:"groupId,omitempty"`
	SourceID     string    `json:"sourceId,omitempty"`
	Timestamp    string    `json:"timestamp"`
	TimestampISO time.Time `json:"timestampIso"`
}

// BulletinText is NiFi's BulletinDTO.
type BulletinText struct {
	BulletinHeading
	Category   string `json:"category"`
	Level      string `json:"level"`
	SourceName string `json:"sourceName"`
	SourceType string `json:"sourceType"`
	Message    string `json:"message"`
}

// Bulletin is NiFi's BulletinEntity.
type Bulletin struct {
	BulletinHeading
	CanRead  bool         `json:"canRead"`
	Bulletin BulletinText `json:"bulletin"`

	// source is nil for a bulletin of the whole service, or of what has been deleted.
	source *live.Item
}

var sourceTypes = map[live.Kind]string{live.InputPort: "INPUT_PORT", live.OutputPort: "OUTPUT_PORT", live.ControllerService: "CONTROLLER_SERVICE"}

// place finds the source of each bulletin, and hides what the user may not read.
func (r *Report) place(posted []monitor.Bulletin) []Bulletin {
	placed := make([]Bulletin, len(posted))
	if len(posted) == 0 {
		return placed
	}
	byKey := map[string]*live.Item{}
	for _, item := range r.snapshot.Items {
		// A service may have the key of a processor.
		if item.Node != nil || item.Kind == live.ControllerService && byKey[item.Key] == nil {
			byKey[item.Key] = item
		}
	}
	for i, p := range posted {
		text := BulletinText{
			BulletinHeading: BulletinHeading{ID: p.ID, Timestamp: formatClock(p.Time), TimestampISO: p.Time.Truncate(time.Millisecond)},
			Category:        "Log Message", Level: "WARNING", SourceName: cmp.Or(p.Source, "Penstock"), SourceType: "FLOW_CONTROLLER", Message: p.Text,
		}
		if p.Level >= slog.LevelError {
			text.Level = "ERROR"
		}
		if !r.readsData && p.Gist != p.Text {
			text.Message = cmp.Or(p.Gist, "a problem was reported") + withheld
		}
		source := byKey[p.Source]
		if source != nil {
			text.SourceID, text.GroupID, text.SourceName = source.UUID, source.Parent.UUID, source.Name()
			text.SourceType = cmp.Or(sourceTypes[source.Kind], "PROCESSOR")
		}
		placed[i] = Bulletin{text.BulletinHeading, true, text, source}
	}
	return placed
}

// latest returns up to limit of the bulletins that are wanted, oldest first.
func (r *Report) latest(limit int, wanted func(*Bulletin) bool) []Bulletin {
	all, found := r.bulletins(), []Bulletin{}
	for i := len(all) - 1; i >= 0 && len(found) < limit; i-- {
		if wanted(&all[i]) {
			found = append(found, all[i])
		}
	}
	slices.Reverse(found)
	return found
}

// Bulletins lists the latest of an item, or of all that is in a group.
func (r *Report) Bulletins(item *live.Item) []Bulletin {
	return r.latest(bulletinsPerItem, func(b *Bulletin) bool { return b.isOf(item) })
}

func (b *Bulletin) isOf(item *live.Item) bool {
	source := b.source
	for source != nil && source != item {
		source = source.Parent
	}
	return source != nil
}

// Board is NiFi's BulletinBoardDTO.
type Board struct {
	Generated string     `json:"generated,omitempty"`
	Bulletins []Bulletin `json:"bulletins"`
}

var bulletinFilters = map[string]func(*BulletinText) string{
	"sourceName": func(b *BulletinText) string { return b.SourceName },
	"sourceId":   func(b *BulletinText) string { return b.SourceID },
	"groupId":    func(b *BulletinText) string { return b.GroupID },
	"message":    func(b *BulletinText) string { return b.Message },
}

func (r *Report) board(request *rest.Request) (*Board, error) {
	query := request.URL.Query()
	after, afterErr := strconv.ParseInt(cmp.Or(query.Get("after"), "0"), 10, 64)
	limit, limitErr := strconv.ParseUint(cmp.Or(query.Get("limit"), strconv.Itoa(maxBulletins)), 10, 31)
	if afterErr != nil || limitErr != nil {
		return nil, rest.Errorf(http.StatusBadRequest, "after and limit take whole numbers")
	}
	patterns := map[string]*regexp.Regexp{}
	for name := range bulletinFilters {
		var err error
		if patterns[name], err = regexp.Compile("(?i)" + query.Get(name)); err != nil {
			return nil, rest.Errorf(http.StatusBadRequest, "%s: %v", name, err)
		}
	}
	return &Board{formatClock(time.Now()), r.latest(min(int(limit), maxBulletins), func(b *Bulletin) bool {
		for name, value := range bulletinFilters {
			if !patterns[name].MatchString(value(&b.Bulletin)) {
				return false
			}
		}
		return b.ID > after
	})}, nil
}
