package cmd

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"
)

func TestRunServesMetricsOnLoopbackAndLogsJSON(t *testing.T) {
	t.Setenv(metricsTokenVariable, "for-prometheus")
	w := newWorkDir(t)
	w.addSales("first.csv", 100, 1, "\n")
	cmd, _ := w.command("run", example("flow.yaml"), "--metrics-listen", ":0", "--log-format", "json")
	cmd.Stderr = nil
	log, err := cmd.StderrPipe()
	check(t, err)
	check(t, cmd.Start())
	defer func() {
		check(t, cmd.Process.Signal(syscall.SIGTERM))
		check(t, cmd.Wait())
	}()
	var first struct{ URL string }
	line, err := bufio.NewReader(log).ReadBytes('\n')
	check(t, err)
	if check(t, json.Unmarshal(line, &first)); !strings.HasPrefix(first.URL, "http://127.0.0.1:") {
		t.Fatalf("the first line is %s", line)
	}
	get := func(path, token string) (int, string) {
		request, err := http.NewRequest(http.MethodGet, strings.TrimSuffix(first.URL, "/metrics")+path, nil)
		check(t, err)
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := http.DefaultClient.Do(request)
		check(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		check(t, err)
		return response.StatusCode, string(body)
	}
	w.await("the file is counted", func() bool {
		_, metrics := get("/metrics", "for-prometheus")
		return strings.Contains(metrics, `penstock_processor_flowfiles_in_total{processor="write",type="PutFile"} 1`)
	})
	for path, want := range map[string]int{"/metrics": http.StatusUnauthorized, "/health": http.StatusOK, "/ready": http.StatusOK} {
		if got, body := get(path, "wrong"); got != want {
			t.Errorf("%s: %d %s", path, got, body)
		}
	}
}
