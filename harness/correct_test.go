package harness_test

import (
	"os"
	"path/filepath"
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/asuser"
	. "github.com/racewindow/racewindow/harness/matchers"
)

// correct is a program that stops as its own manual says.
type correct struct {
	folder  string   // under testdata/correct, if it has files
	needs   []string // as for [asuser.Need]
	compile string   // a script that the suite's own user runs in the project, with its Go
	prepare string   // and one that the project's user runs
	args    string   // of racewindow, as a shell takes them
}

// These guard against false alarms, so none may have a setting that a newcomer would not type.
// To run each 20 times: go tool ginkgo --repeat=19 --label-filter=correct ./harness
var _ = Describe("A correct program", Label("slow", "correct"), func() {
	const (
		load     = "--load http://localhost:8080/ "
		goBuild  = "CGO_ENABLED=0 GOFLAGS= go build -buildvcs=false -o server ."
		jars     = "/usr/share/java/"
		jetty    = jars + "jetty9-server.jar:" + jars + "jetty9-http.jar:" + jars + "jetty9-io.jar:" + jars + "jetty9-util.jar:" + jars + "servlet-api.jar"
		postgres = `"$(ls -d /usr/lib/postgresql/*/bin | tail -n 1)"`
	)

	underPlainest := func(command string, c correct) {
		asuser.Need(c.needs...)
		p := asuser.New(nil)
		p.Dir = filepath.Join(filepath.Dir(p.Dir), "app") // with no locale, a JVM cannot name the usual one
		Expect(os.Mkdir(p.Dir, 0o755)).To(Succeed())
		if c.folder != "" {
			Expect(os.CopyFS(p.Dir, os.DirFS(filepath.Join("testdata/correct", c.folder)))).To(Succeed())
		}
		asuser.Sh(p.Dir, c.compile)
		result := p.Finish(asuser.Start(p.Program("sh", "-ec", c.prepare+"\nracewindow "+command+" "+c.args)))
		Expect(result.Summary()).To(Hold())
	}
	programs := []TableEntry{
		Entry("Go's net/http", correct{folder: "net-http", compile: goBuild, args: load + "-- ./server"}),
		Entry("grpc-go", correct{
			folder: "grpc-go", compile: goBuild, args: "--load grpc://localhost:9000/grpc.health.v1.Health/Check -- ./server",
		}),
		Entry("Node", correct{folder: "node", needs: []string{"node"}, args: load + "-- node server.js"}),
		Entry("nginx", correct{
			folder: "nginx", needs: []string{"nginx"}, args: load + "--signal QUIT -- nginx -p . -c nginx.conf -e stderr",
		}),
		Entry("uvicorn", correct{folder: "uvicorn", needs: []string{"uvicorn"}, args: load + "-- uvicorn --port 8080 app:app"}),
		Entry("Jetty", correct{
			folder: "jetty", needs: []string{"javac", jars + "jetty9-server.jar"},
			prepare: "javac -cp " + jetty + " App.java", args: load + "-- java -cp .:" + jetty + " App",
		}),
		Entry("Redis", correct{needs: []string{"redis-server"}, args: "-- redis-server"}),
		Entry("PostgreSQL", correct{
			needs: []string{"psql"}, prepare: postgres + "/initdb --no-sync --auth trust data",
			args: "--signal INT -- " + postgres + "/postgres -D data -k /tmp",
		}),
		Entry("Python that logs a caught exception", correct{folder: "logged", args: "-- python3 app.py"}),
		Entry("multiprocessing, by fork", correct{folder: "multiprocessing", args: "-- python3 app.py fork"}),
		Entry("multiprocessing, by spawn", correct{folder: "multiprocessing", args: "-- python3 app.py spawn"}),
		Entry("a shell that ends its sleep", correct{args: `-- sh -c 'trap "kill \$!; exit" TERM; sleep 60 & wait'`}),
		Entry("a shell that leaves its sleep, as PID 1", correct{args: `--as docker -- sh -c 'trap "exit 0" TERM; sleep 60 & wait'`}),
		Entry("gzip under Ctrl-C", correct{prepare: "seq 1000000 >numbers", args: "--as ctrl-c -- gzip numbers"}),
	}

	DescribeTable("holds under the plainest command", func(c correct) { underPlainest("run -n 5", c) }, programs)
	DescribeTable("passes its audit, which is told of no load", Label("audit"), func(c correct) {
		c.args = regexp.MustCompile(`--load \S+`).ReplaceAllString(c.args, "")
		underPlainest("audit", c)
	}, programs)
})
