package status

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"time"
)

// NiFiVersion is the release whose API this follows. Clients choose their calls by it.
const NiFiVersion = "2.7.0"

var processStarted = time.Now()

// Build describes the binary.
type Build struct {
	BuildTag      string `json:"buildTag"`
	BuildRevision string `json:"buildRevision,omitempty"`
}

func build() (b Build) {
	if info, ok := debug.ReadBuildInfo(); ok {
		b.BuildTag = info.Main.Version
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				b.BuildRevision = setting.Value
			}
		}
	}
	return b
}

// About is NiFi's AboutDTO.
type About struct {
	Build
	Title    string `json:"title"`
	Version  string `json:"version"`
	Timezone string `json:"timezone"`
}

// ClusterSummary is NiFi's ClusterSummaryDTO.
type ClusterSummary struct {
	Clustered          bool `json:"clustered"`
	ConnectedToCluster bool `json:"connectedToCluster"`
	ConnectedNodeCount int  `json:"connectedNodeCount"`
	TotalNodeCount     int  `json:"totalNodeCount"`
}

// Storage is NiFi's StorageUsageDTO.
type Storage struct {
	Identifier      string `json:"identifier"`
	FreeSpace       string `json:"freeSpace"`
	FreeSpaceBytes  int64  `json:"freeSpaceBytes"`
	UsedSpace       string `json:"usedSpace"`
	UsedSpaceBytes  int64  `json:"usedSpaceBytes"`
	TotalSpace      string `json:"totalSpace"`
	TotalSpaceBytes int64  `json:"totalSpaceBytes"`
	Utilization     string `json:"utilization"`
}

// Collection is NiFi's GarbageCollectionDTO. Its time is that of the pauses.
type Collection struct {
	Name             string `json:"name"`
	CollectionCount  int64  `json:"collectionCount"`
	CollectionTime   string `json:"collectionTime"`
	CollectionMillis int64  `json:"collectionMillis"`
}

// VersionInfo is NiFi's VersionInfoDTO.
type VersionInfo struct {
	Build
	NiFiVersion    string `json:"niFiVersion"`
	GoVersion      string `json:"goVersion"`
	OSName         string `json:"osName"`
	OSArchitecture string `json:"osArchitecture"`
}

// System is NiFi's SystemDiagnosticsSnapshotDTO. The heap is Go's, which leaves out what SQL uses.
type System struct {
	StatsLastRefreshed  string       `json:"statsLastRefreshed"`
	Uptime              string       `json:"uptime"`
	AvailableProcessors int          `json:"availableProcessors"`
	TotalThreads        int          `json:"totalThreads"`
	Goroutines          int          `json:"goroutines"`
	UsedHeap            string       `json:"usedHeap"`
	UsedHeapBytes       int64        `json:"usedHeapBytes"`
	FreeHeap            string       `json:"freeHeap"`
	FreeHeapBytes       int64        `json:"freeHeapBytes"`
	TotalHeap           string       `json:"totalHeap"`
	TotalHeapBytes      int64        `json:"totalHeapBytes"`
	GarbageCollection   []Collection `json:"garbageCollection"`
	FlowFileStorage     Storage      `json:"flowFileRepositoryStorageUsage"`
	ContentStorage      []Storage    `json:"contentRepositoryStorageUsage"`
	ProvenanceStorage   []Storage    `json:"provenanceRepositoryStorageUsage"`
	VersionInfo         VersionInfo  `json:"versionInfo"`
}

func (r *Reporter) system() (*System, error) {
	disk, err := r.watched.Repo.DiskUsage()
	if err != nil {
		return nil, fmt.Errorf("measuring the data directory's disk: %w", err)
	}
	free, size := int64(disk.AvailBytes), int64(disk.TotalBytes)
	storage := Storage{
		"default", formatSize(free), free, formatSize(size - free), size - free, formatSize(size), size,
		fmt.Sprintf("%.1f%%", 100*float64(size-free)/float64(max(size, 1))),
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	used, total, paused := int64(memory.HeapAlloc), int64(memory.HeapSys-memory.HeapReleased), time.Duration(memory.PauseTotalNs)
	return &System{
		StatsLastRefreshed: formatClock(time.Now()), Uptime: formatDuration(time.Since(processStarted)),
		AvailableProcessors: runtime.GOMAXPROCS(0), TotalThreads: pprof.Lookup("threadcreate").Count(), Goroutines: runtime.NumGoroutine(),
		UsedHeap: formatSize(used), UsedHeapBytes: used, FreeHeap: formatSize(total - used), FreeHeapBytes: total - used,
		TotalHeap: formatSize(total), TotalHeapBytes: total,
		GarbageCollection: []Collection{{"Go", int64(memory.NumGC), formatDuration(paused), paused.Milliseconds()}},
		FlowFileStorage:   storage, ContentStorage: []Storage{storage}, ProvenanceStorage: []Storage{storage},
		VersionInfo: VersionInfo{build(), NiFiVersion, runtime.Version(), runtime.GOOS, runtime.GOARCH},
	}, nil
}
