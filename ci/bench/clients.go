package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/racewindow/racewindow/ci/internal/drive"
	"github.com/racewindow/racewindow/probes"
)

// stampingServer counts its requests. On TERM it reads the clock, and writes its sentinel.
// With PAUSE, it goes on serving for so long before and after that.
const stampingServer = `package main

import ("context"; "fmt"; "net/http"; "os"; "os/signal"; "sync/atomic"; "syscall"; "time"; "unsafe")

func main() {
	term := make(chan os.Signal, 1)
	signal.Notify(term, syscall.SIGTERM)
	var served atomic.Int64
	http.HandleFunc("/quick", func(http.ResponseWriter, *http.Request) { served.Add(1) })
	http.HandleFunc("/work", func(http.ResponseWriter, *http.Request) { time.Sleep(5 * time.Millisecond) })
	server := &http.Server{Addr: "127.0.0.1:8080"}
	go server.ListenAndServe()
	<-term
	pause, _ := time.ParseDuration(os.Getenv("PAUSE"))
	time.Sleep(pause)
	var now syscall.Timespec
	syscall.RawSyscall(syscall.SYS_CLOCK_GETTIME, 1, uintptr(unsafe.Pointer(&now)), 0)
	syscall.Open("stopping", syscall.O_CREAT|syscall.O_WRONLY, 0o644)
	time.Sleep(pause)
	server.Shutdown(context.Background())
	fmt.Println(now.Nano(), served.Load())
}`

const (
	quickURL = "http://127.0.0.1:8080/quick"
	workURL  = "http://127.0.0.1:8080/work"
)

// loadBench runs that server under one load after another.
type loadBench struct {
	*drive.Bench
	scenario string
}

func clients(b *drive.Bench) {
	dir := folderWith(b, map[string]string{
		"main.go": stampingServer,
		"s.yaml":  "target: {command: ./server}\nready: {tcp: 8080}\nsentinel: stopping",
	})
	runIn(dir, "go", "build", "-o", "server", "main.go")
	l := loadBench{b, filepath.Join(dir, "s.yaml")}
	l.throughput()
	l.schedule()
	l.windowError()
	l.bounds()
}

func (l loadBench) arguments(load, delay string, trials int, runtime string) []string {
	return []string{l.scenario, "--set", "load=" + load, "--delay", delay, "-n", strconv.Itoa(trials), "--runtime", runtime}
}

func keptAlive(url, pace string) string {
	return fmt.Sprintf("{http: %q, connections: keep-alive, %s}", url, pace)
}

// lastWords returns when the server wrote its sentinel, and how many requests it served at /quick.
func lastWords(t *probes.Trial) (stamp time.Duration, served int) {
	drive.Must(fmt.Sscan(t.Main().Output[0].Text, &stamp, &served))
	return stamp, served
}

// throughput goes by the server's own count, for both. They take turns.
func (l loadBench) throughput() {
	const (
		rounds  = 5
		seconds = 3
	)
	perSecond := func(load string) (rate float64) {
		l.Run("run", l.arguments(load, strconv.Itoa(seconds)+"s", 1, "local")...).Each(func(t *probes.Trial) {
			_, served := lastWords(t)
			rate = float64(served) / seconds
		})
		return rate
	}
	var ours, theirs []float64
	for range rounds {
		ours = append(ours, perSecond(keptAlive(quickURL, "concurrency: 8")))
		theirs = append(theirs, perSecond("{command: wrk -t1 -c8 -d1m "+quickURL+"}"))
	}
	plain("wrk, 8 connections", median(theirs), "requests a second")
	plain("8 keep-alive clients", median(ours), "requests a second")
	against("against wrk", median(ours)/median(theirs), "×", "≥", 0.5)
}

func (l loadBench) schedule() {
	const rate = 1000
	for _, runtime := range runtimes {
		var worst float64
		l.Run("run", l.arguments(keptAlive(quickURL, "rate: 1000/s"), "2s", 5, runtime)...).Each(func(t *probes.Trial) {
			ready, _ := t.First(probes.Ready)
			sentinel, _ := t.First(probes.Sentinel)
			_, served := lastWords(t)
			worst = max(worst, math.Abs(float64(served)/(sentinel.At-ready.At).Seconds()/rate-1))
		})
		against(runtime+": error of a rate of 1,000/s, worst of 5", 100*worst, "%", "≤", 2)
	}
}

// windowError pauses around the sentinel as the target of `racewindow doctor` does. With no
// pause, the server's own next steps compete with the probe for a core.
func (l loadBench) windowError() {
	for _, load := range []struct{ name, value string }{
		{"no load", "null"},
		{"8 clients of a 5 ms handler", keptAlive(workURL, "concurrency: 8")},
		{"8 clients that fill both cores", keptAlive(quickURL, "concurrency: 8")},
	} {
		for _, runtime := range runtimes {
			against(runtime+": median window error, "+load.name, l.medianError(load.value, runtime, "5ms"), "µs", "≤", 100)
			plain("  with no pause", l.medianError(load.value, runtime, "0s"), "µs")
		}
	}
}

func (l loadBench) medianError(load, runtime, pause string) float64 {
	var errors []float64
	arguments := append(l.arguments(load, "20ms..40ms", 400, runtime), "--set", "target.env.PAUSE="+pause)
	l.Run("run", arguments...).Each(func(t *probes.Trial) {
		seen, _ := t.First(probes.Sentinel)
		stamp, _ := lastWords(t)
		errors = append(errors, float64((t.Epoch + seen.At - stamp).Abs().Microseconds()))
	})
	return median(errors)
}

// bounds sets a short trial beside two of more than 100,000 requests.
func (l loadBench) bounds() {
	for _, delay := range []string{"300ms", "6s", "20s"} {
		var probe float64
		run := l.Watch(func(pid int) { probe = max(probe, peakOfChildren(pid)) },
			"run", l.arguments(keptAlive(quickURL, "concurrency: 8"), delay, 1, "local")...)
		var counted, served int
		run.Each(func(t *probes.Trial) {
			_, served = lastWords(t)
			for _, tally := range t.Clients[0].Tallies {
				if tally.Answer == probes.Served {
					counted += tally.Count
				}
			}
		})
		size := drive.Must(os.Stat(filepath.Join(run.Dir, "trials.jsonl"))).Size()
		fmt.Printf("%d requests: the trial is stored in %d kB, and the probe took %.0f MB\n", counted, size/1000, probe)
		against("our count less the server's", math.Abs(float64(counted-served)), "", "≤", 0)
	}
}
