package harness_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/asuser"
	. "github.com/racewindow/racewindow/harness/matchers"
)

const busyboxImage = `FROM scratch
COPY busybox /bin/busybox
RUN ["/bin/busybox", "--install", "-s", "/bin"]
`

// buildImage builds an image from local files, for the length of the spec.
func buildImage(p *asuser.Project, dockerfile string) string {
	name := "racewindow-test:" + strings.ToLower(rand.Text())
	p.Write(asuser.Files{"Dockerfile": dockerfile + "\nLABEL test=" + name + "\n"})
	asuser.Sh(p.Dir, `cp "$(command -v busybox)" .; docker build -q --network none -t "$1" .`, name)
	DeferCleanup(func() { asuser.Sh("/", `docker rmi --no-prune "$1"`, name) })
	return name
}

// engineProxy stands between the command and the real engine. If refuse returns
// a status for a request, that is the answer. The function returned cuts all connections.
func engineProxy(p *asuser.Project, refuse func(*http.Request) (status int, message string)) (cut func()) {
	socket := strings.TrimPrefix(asuser.Sh("/", `docker context inspect -f '{{.Endpoints.docker.Host}}'`), "unix://")
	opened := make(chan net.Conn, 1000)
	proxy := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", "engine" },
		Transport: &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
			conn, err := net.Dial("unix", socket)
			if err == nil {
				opened <- conn
			}
			return conn, err
		}},
	}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if status, message := refuse(r); status != 0 {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(status)
			fmt.Fprintf(w, `{"message": %q}`, message)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	Expect(server.Listener.Close()).To(Succeed())
	path := filepath.Join(p.Tmp, "engine.sock")
	server.Listener = asuser.Must(net.Listen("unix", path))
	server.Start()
	p.Env = append(p.Env, "DOCKER_HOST=unix://"+path)
	cut = func() {
		_ = server.Listener.Close()
		for len(opened) > 0 {
			_ = (<-opened).Close()
		}
		server.CloseClientConnections()
	}
	DeferCleanup(cut)
	return cut
}

var _ = Describe("The docker runtime", Label("docker"), func() {
	BeforeEach(func() { asuser.Need("docker", "busybox") })

	It("builds a Dockerfile, and runs an image with no shell and no libc", func() {
		asuser.Need("cc")
		p := asuser.New(asuser.Files{"Dockerfile": "FROM scratch\nCOPY daemon /\nCMD [\"/daemon\"]\n", "s.yaml": "target: {dockerfile: Dockerfile}\nready: ready\nexpect: {exit: 0}"})
		asuser.Sh(p.Dir, `cc -static -o daemon "$1/fixtures/lost-wakeup/after/daemon.c"`, asuser.Root())
		summary := run(p, "auto", 2).Summary()
		DeferCleanup(func() { asuser.Sh("/", `docker rmi -f --no-prune "$1"`, summary.Run.Sides[0].ImageID) })
		Expect(summary).To(And(Hold(), HaveField("Runtime", "docker")))
		Expect(summary.Watched).To(HaveKeyWithValue(BeEquivalentTo("ready"), "/ready"))
	})

	It("takes the image's defaults, and gives each trial a fresh root", func() {
		p := asuser.New(asuser.Files{"app.sh": `trap 'exit 0' USR1; echo "$(id -u):$(id -g) $PWD $GREETING $1 $HOME" $(ls -A / /data); : >/data/mark` + idle})
		image := buildImage(p, busyboxImage+`COPY app.sh /
RUN mkdir -m 777 /data && echo 'app:x:1234:99::/data:/bin/sh' >/etc/passwd
ENV GREETING=hello
USER app
WORKDIR /data
STOPSIGNAL SIGUSR1
ENTRYPOINT ["sh", "/app.sh"]
CMD ["argument"]`)
		result := p.Run("run", "--image", image, "--ready", "ready", "-n", "2", "--set", "expect.exit=0")
		Expect(result.Summary()).To(Hold())
		Expect(result.Outputs()).To(HaveEach(And(HavePrefix("1234:99 /data hello argument /data /:"), HaveSuffix("/data:"), Not(ContainSubstring("racewindow")))))
	})

	It("builds in the image, as another user, and compares two images", func() {
		p := asuser.New(asuser.Files{"s.yaml": `
target: {command: sh app.sh, user: "77:88", build: "cp /version.sh app.sh; id -u >builder"}
ready: ready
expect: {exit: 0, check: "[ $(cat builder) = 77 ]"}`})
		version := func(status string) string {
			p.Write(asuser.Files{"version.sh": "trap 'exit " + status + "' TERM" + idle})
			return "image:" + buildImage(p, busyboxImage+"COPY version.sh /")
		}
		Expect(p.Run("compare", "s.yaml", "-n", "6", "--before", version("1"), "--after", version("0")).Summary()).To(BeFixed())
	})

	It("copies in what an engine that shares no files cannot mount", func() {
		p := script("", "")
		image := buildImage(p, busyboxImage)
		// In a mount namespace of its own, the command has files that the engine cannot see.
		Expect(os.Mkdir(p.Path("../private"), 0o755)).To(Succeed())
		p.AsRoot, p.Wrap = true, []string{"unshare", "-Urm", "sh", "-ec", `mount -t tmpfs none ../private; cd ../private; mkdir app sdk
			echo "from dir" >app/a; echo "from a mount" >sdk/b; cd app; exec "$@"`, "sh"}
		result := p.Run("run", "--image", image, "--set", "target.mounts=../sdk:/sdk", "--ready", "ready", "-n", "1", "--out", p.Path("out"),
			"--", "sh", "-c", "cat a /sdk/b; touch /sdk/b 2>&1 | grep -c Read-only"+idle)
		Expect(result.Outputs()).To(ConsistOf("from dir\nfrom a mount\n1"))
	})

	It("names a missing image", func() {
		Expect(asuser.New(nil).Run("run", "--image", "127.0.0.1:1/none")).To(refusal("no image 127.0.0.1:1/none"))
	})

	DescribeTable("ends a target as a real docker stop does", func(command string) {
		p := asuser.New(asuser.Files{"good.sh": "trap 'exit 0' TERM\necho up\nwhile true; do sleep 0.01; done", "plain.sh": "echo up\nexec sleep 600", "wrapper.sh": "sh /good.sh\necho ended"})
		image := buildImage(p, busyboxImage+"COPY *.sh /\nCMD [\"sh\", \""+command+"\"]")
		for stopper, flag := range map[string]string{"docker": "--init=false", "docker-init": "--init"} {
			stopped := asuser.Sh("/", `id=$(docker run -d --network none "$1" "$2"); trap 'docker rm -f $id >/dev/null' EXIT
				until docker logs $id | grep -q up; do sleep 0.05; done; docker stop -t 1 $id >/dev/null; docker wait $id`, flag, image)
			exit := p.Run("run", "--image", image, "--as", stopper, "--ready", "line:up", "--delay", "50ms", "--grace", "500ms", "-n", "1").Trials()[0].Main().Exit
			status := exit.Code
			if exit.Signal != "" {
				status = 128 + exit.Signal.Number()
			}
			Expect(fmt.Sprint(status)).To(Equal(stopped), stopper)
		}
	},
		Entry("a shell entrypoint that does not forward", "/wrapper.sh"),
		Entry("a PID 1 with no handler", "/plain.sh"),
		Entry("a well-behaved program", "/good.sh"),
	)
})
