package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/ci/internal/drive"
)

// server is one that we did not write, under one load.
type server struct {
	name   string // of its scenario under servers
	debian string // its package, or else
	prints string // a command that prints its version
	title  string // of the load
	loads  []string
	sets   []string
}

const (
	local  = "http://localhost:8080"
	health = "localhost:9000/grpc.health.v1.Health/"
)

// The clients that several servers get.
var (
	newEach   = `{http: "` + local + `/work"}`
	keepAlive = `{http: "` + local + `/work", body: "order {id}", connections: keep-alive, idle: 2}`
	overTLS   = `{http: "https://localhost:8443/work", connections: http2, idle: 1}`
	unary     = `{grpc: "` + health + `Check", idle: 1}`
)

func goServer(title string, loads ...string) server {
	return server{name: "net-http", prints: "go env GOVERSION", title: title, loads: loads}
}

func grpcServer(release, title string, loads ...string) server {
	return server{
		name: "grpc-go", prints: "echo " + release, title: title, loads: loads, sets: []string{"target.env.RELEASE=" + release},
	}
}

var servers = []server{
	goServer("new connections", newEach),
	goServer("keep-alive POST", keepAlive),
	goServer("HTTP/2 with TLS", overTLS),
	goServer("HTTP/2 without", `{http: "`+local+`/work", connections: http2, idle: 1}`),
	goServer("SSE", "sse:"+local+"/events"),
	goServer("new connections, handler of no time", local+"/quick"),
	grpcServer("v1.51.0", "unary", unary),
	grpcServer("v1.53.0", "unary", unary),
	grpcServer("v1.85.0", "unary and stream", unary, "grpc:"+health+"Watch"),
	{name: "node", prints: "node --version", title: "new connections", loads: []string{newEach}},
	{name: "node", prints: "node --version", title: "keep-alive POST", loads: []string{keepAlive}},
	{
		name: "node", prints: "node --version", title: "the same, with `Connection: close`", loads: []string{keepAlive},
		sets: []string{"target.env.WARN=1"},
	},
	{name: "nginx", debian: "nginx", title: "keep-alive POST", loads: []string{keepAlive}},
	{name: "nginx", debian: "nginx", title: "HTTP/2 with TLS", loads: []string{overTLS}},
	{name: "gunicorn", debian: "gunicorn", title: "2 workers, 2 clients", loads: []string{newEach}, sets: []string{"load.concurrency=2"}},
	{name: "gunicorn", debian: "gunicorn", title: "2 workers, 8 clients", loads: []string{newEach}},
	{
		name: "gunicorn", debian: "gunicorn", title: "threads, keep-alive POST", loads: []string{keepAlive},
		sets: []string{"target.env.GUNICORN_CMD_ARGS=--threads 8"},
	},
	{name: "uvicorn", debian: "uvicorn", title: "keep-alive POST", loads: []string{keepAlive}},
	{name: "uvicorn", debian: "uvicorn", title: "WebSocket, by websockets", loads: []string{"ws://localhost:8080/"}},
	{
		name: "uvicorn", debian: "uvicorn", title: "WebSocket, by wsproto", loads: []string{"ws://localhost:8080/"},
		sets: []string{"target.env.UVICORN_WS=wsproto"},
	},
}

func printServers(b *drive.Bench, wanted func(name string) bool) {
	const trials = "20"
	picked := slices.DeleteFunc(slices.Clone(servers), func(s server) bool { return !wanted(s.name) && !wanted("servers") })
	if len(picked) == 0 {
		return
	}
	installServers()
	fmt.Println("\n| Server | Load | Trials that broke a rule | In flight | Dropped or cut | Rules | Diagnoses |\n|---|---|---|---|---|---|---|")
	for _, s := range picked {
		run := b.Run("run", append(s.args(), "-n", trials)...)
		var inFlight, lost int
		for _, client := range run.Requests.Clients {
			inFlight += client.InFlight
			lost += client.Dropped + client.Cut
		}
		var rules, diagnoses []string
		for _, rule := range run.Rules {
			if rule.Broken > 0 {
				rules = append(rules, "`"+string(rule.Rule)+"`")
			}
		}
		for _, diagnosis := range run.Diagnoses {
			diagnoses = append(diagnoses, "`"+diagnosis.Code+"`")
		}
		fmt.Printf("| %s %s | %s | %d of %d: %s | %d | %d | %s | %s |\n", s.name, s.version(), s.title,
			run.Violated, run.Trials, run.Verdict, inFlight, lost, strings.Join(rules, ", "), strings.Join(diagnoses, ", "))
	}
}

func installServers() {
	output("bash", ".ci/install", "gunicorn", "uvicorn", "python3-websockets", "python3-wsproto", "openssl", "haproxy", "puma", "caddy")
}

func (s server) args() []string {
	args := []string{"ci/track-record/servers/" + s.name + ".yaml"}
	for _, load := range s.loads {
		args = append(args, "--load", load)
	}
	for _, set := range s.sets {
		args = append(args, "--set", set)
	}
	return args
}

func (s server) version() string {
	if s.debian != "" {
		return debianVersion(s.debian)
	}
	return output("sh", "-c", s.prints)
}
