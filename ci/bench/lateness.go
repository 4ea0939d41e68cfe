package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/ci/internal/drive"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
)

// floodedServer takes and gives all that it can. With FLOOD, it also prints without a pause.
const floodedServer = `package main

import ("bytes"; "context"; "io"; "net/http"; "os"; "os/signal"; "strings"; "syscall"; "time")

func main() {
	running, _ := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	page := []byte("[" + strings.Repeat("\"abcdefg\",", 100000) + "1]")
	http.HandleFunc("/up", func(_ http.ResponseWriter, r *http.Request) { io.Copy(io.Discard, r.Body); time.Sleep(200 * time.Millisecond) })
	http.HandleFunc("/down", func(w http.ResponseWriter, _ *http.Request) { w.Write(page) })
	http.HandleFunc("/events", func(w http.ResponseWriter, _ *http.Request) {
		for events := bytes.Repeat([]byte("data: x\n\n"), 1000); running.Err() == nil; { w.Write(events) }
	})
	go func() {
		for lines := bytes.Repeat([]byte("y\n"), 30000); os.Getenv("FLOOD") != ""; { os.Stdout.Write(lines) }
	}()
	server := &http.Server{Addr: "127.0.0.1:8080", Protocols: &http.Protocols{}}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	go server.ListenAndServe()
	<-running.Done()
	server.Shutdown(context.Background())
}`

// lateness is how long after its time the signal goes out, under the heaviest loads that a scenario may have.
func lateness(b *drive.Bench) {
	dir := folderWith(b, map[string]string{"main.go": floodedServer})
	runIn(dir, "go", "build", "-o", "server", "main.go")
	scenario := filepath.Join(dir, "s.yaml")
	crowd := func(key, path, more string) string {
		return fmt.Sprintf(`{%s: "http://127.0.0.1:8080/%s", concurrency: 256, %s}`, key, path, more)
	}
	upload := `body: "{id}` + strings.Repeat("x", 250_000) + `"`
	for _, load := range []struct{ name, keys string }{
		{"no load", ""},
		{"256 uploads of 250 KB", "load: " + crowd("http", "up", upload)},
		{"those over HTTP/2", "load: " + crowd("http", "up", upload+", connections: http2")},
		{"256 downloads of 1 MB", "load: " + crowd("http", "down", "")},
		{"256 flooded event streams", "load: " + crowd("sse", "events", "")},
		{"16 clients of 256", "load: [" + strings.Repeat(crowd("http", "up", "")+",", 16) + "]"},
		{"a flood of output", "  env: {FLOOD: all}"},
		{"64 busy neighbours", "chaos: {cpu: 64}"},
	} {
		text := "ready: {tcp: 8080}\nstop: {delay: 500ms}\ntarget:\n  command: ./server\n" + load.keys
		drive.Check(os.WriteFile(scenario, []byte(text), 0o644))
		for _, runtime := range runtimes {
			var late []float64
			b.Run("run", scenario, "-n", "5", "--runtime", runtime).Each(func(t *probes.Trial) {
				signal, _ := t.First(probes.Stopped)
				late = append(late, words.Milliseconds(signal.At-t.DelayFrom-t.Delay))
			})
			plain(runtime+": "+load.name+", median", median(late), "ms")
			against("  worst of 5", slices.Max(late), "ms", "≤", 250)
		}
	}
}
