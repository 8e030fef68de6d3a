package status

import (
	"fmt"
	"math"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// This file spells values as NiFi does, since scripts parse them.

var english = message.NewPrinter(language.English)

func formatCount(n int64) string {
	if n < 1000 {
		return fmt.Sprint(n)
	}
	return english.Sprint(n)
}

func formatSize(bytes int64) string {
	value, unit := float64(bytes), 0
	for ; value > 1024 && unit < 4; unit++ {
		value /= 1024
	}
	if unit == 0 {
		return formatCount(bytes) + " bytes"
	}
	return english.Sprintf("%v %cB", math.Round(value*100)/100, "KMGT"[unit-1])
}

func formatLoad(count, bytes int64) string {
	return formatCount(count) + " (" + formatSize(bytes) + ")"
}

func formatDuration(d time.Duration) string {
	return fmt.Sprintf("%02d:%02d:%02d.%03d", d/time.Hour, d/time.Minute%60, d/time.Second%60, d/time.Millisecond%1000)
}

func formatClock(t time.Time) string { return t.Format("15:04:05 MST") }
