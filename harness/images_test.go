package harness_test

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"runtime"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/asuser"
	. "github.com/racewindow/racewindow/harness/matchers"
)

// dockerfileProject runs the image of a Dockerfile, which may copy busybox. The image goes with the spec.
func dockerfileProject(dockerfile, rest string, files asuser.Files) *asuser.Project {
	label := "test=" + rand.Text()
	p := asuser.New(asuser.Files{"Dockerfile": dockerfile + "\nLABEL " + label + "\n", "s.yaml": "target: {dockerfile: Dockerfile}\n" + rest})
	p.Write(files)
	asuser.Sh(p.Dir, `cp "$(command -v busybox)" .`)
	DeferCleanup(func() {
		asuser.Sh("/", `docker images -q --filter "label=$1" | xargs -r docker rmi -f --no-prune`, label)
	})
	return p
}

// privateImage serves an image with busybox on loopback, to the user "me" with the password "open".
func privateImage(arch string) (registry, name string) {
	registry, name, _ = serveImage(arch, func(w http.ResponseWriter, r *http.Request) bool {
		w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
		return isMe(r)
	})
	return registry, name
}

func isMe(r *http.Request) bool {
	user, password, _ := r.BasicAuth()
	return user == "me" && password == "open"
}

// byToken admits as Docker Hub does, with a token that it gives to some.
func byToken(gets func(*http.Request) bool) func(http.ResponseWriter, *http.Request) bool {
	return func(w http.ResponseWriter, r *http.Request) bool {
		w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer realm="http://%s/token",service="test"`, r.Host))
		return r.Header.Get("Authorization") == "Bearer given" || r.URL.Path == "/token" && r.Method == http.MethodGet && gets(r)
	}
}

// serveImage also returns the name that pins the image by its digest.
func serveImage(arch string, admits func(http.ResponseWriter, *http.Request) bool) (registry, name, pinned string) {
	dir := GinkgoT().TempDir()
	asuser.Sh(dir, `cp "$(command -v busybox)" .; tar -cf layer busybox`)
	blobs := map[string][]byte{}
	digestOf := func(blob []byte) string {
		digest := fmt.Sprintf("sha256:%x", sha256.Sum256(blob))
		blobs[digest] = blob
		return digest
	}
	const (
		mediaType  = "application/vnd.oci.image."
		descriptor = `{"mediaType": %q, "digest": %q, "size": %d}`
	)
	layer := asuser.Must(os.ReadFile(dir + "/layer"))
	config := fmt.Appendf(nil, `{"architecture": %q, "os": "linux", "config": {"Labels": {"test": %q}}, "rootfs": {"type": "layers", "diff_ids": [%q]}}`,
		arch, rand.Text(), digestOf(layer))
	manifest := fmt.Appendf(nil, `{"schemaVersion": 2, "config": `+descriptor+`, "layers": [`+descriptor+`]}`,
		mediaType+"config.v1+json", digestOf(config), len(config), mediaType+"layer.v1.tar", digestOf(layer), len(layer))
	blobs["1"] = blobs[digestOf(manifest)]
	blobs["token"] = []byte(`{"token": "given"}`)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !admits(w, r) {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		blob := blobs[path.Base(r.URL.Path)]
		w.Header().Set("Content-Type", mediaType+"manifest.v1+json")
		w.Header().Set("Content-Length", fmt.Sprint(len(blob)))
		w.Header().Set("Docker-Content-Digest", fmt.Sprintf("sha256:%x", sha256.Sum256(blob)))
		_, _ = w.Write(blob)
	}))
	registry = strings.TrimPrefix(server.URL, "http://")
	name = registry + "/base:1"
	pinned = registry + "/base@" + digestOf(manifest)
	DeferCleanup(func() {
		server.Close()
		asuser.Sh("/", `docker rmi --no-prune "$1" || true`, name)
	})
	return registry, name, pinned
}

// loginAt is that user's part of Docker's config.json.
func loginAt(registry string) string {
	return fmt.Sprintf(`"auths": {%q: {"auth": %q}}`, registry, base64.StdEncoding.EncodeToString([]byte("me:open")))
}

var _ = Describe("An image", Label("docker"), func() {
	BeforeEach(func() { asuser.Need("docker", "busybox") })

	It("is built as docker build does it, and its user may listen on port 80", func() {
		p := dockerfileProject(`FROM scratch
ARG TARGETARCH
COPY --chmod=755 busybox /
COPY . /files/
RUN --mount=type=bind,source=note,target=/note ["/busybox", "sh", "-c", "/busybox cat /note >/seen; echo $TARGETARCH >>/seen"]
USER 1000
CMD ["/busybox", "sh", "-c", "/busybox cat /seen; echo /files/*.txt; exec /busybox httpd -f -p 80"]`,
			"ready: {tcp: 80}", asuser.Files{"note": "mounted\n", "a.txt": "", "b.txt": "", ".dockerignore": "a.txt", "Dockerfile.dockerignore": "b.txt\nDockerfile"})
		Expect(os.Chmod(p.Path("busybox"), 0o644)).To(Succeed())
		result := run(p, "docker", 1)
		Expect(result.Summary()).To(And(Hold(), HaveField("Warnings", BeEmpty())))
		Expect(result.Outputs()).To(ConsistOf("mounted\n" + runtime.GOARCH + "\n/files/a.txt"))
	})

	It("keeps the modes of its context, and is built from a link to an ignored Dockerfile", func() {
		p := dockerfileProject("FROM scratch\nCOPY . /\n"+`CMD ["/busybox", "sh", "-c", "/busybox stat -c %a /data /data/*; exec /busybox sleep 60"]`,
			"ready: {line: ^555}", asuser.Files{"data/open": "", "data/tool": "", ".dockerignore": "recipes"})
		asuser.Sh(p.Dir, "chmod 1777 data; chmod 666 data/open; chmod 555 data/tool; mkdir recipes; mv Dockerfile recipes; ln -s recipes/Dockerfile .")
		Expect(run(p, "docker", 1).Outputs()).To(ConsistOf("1777\n666\n555"))
	})

	It("that fails to build is refused with the output of its step", func() {
		p := dockerfileProject("FROM scratch\nCOPY busybox /\n"+`RUN ["/busybox", "sh", "-c", "echo $((6 * 7)) errors; exit 1"]`, "", nil)
		Expect(run(p, "docker", 1)).To(refusal("target.dockerfile", "42 errors"))
	})

	It("has its private base pulled, though the credential helper of another registry fails", func() {
		registry, base := privateImage(runtime.GOARCH)
		p := dockerfileProject("ARG BASE="+base+"\nFROM $BASE\n"+`CMD ["/busybox", "sleep", "60"]`, "",
			asuser.Files{"bin/docker-credential-broken": "#!/bin/sh\necho the login has expired; exit 1"})
		p.Env = append(p.Env, "PATH="+asuser.Path+":"+p.Path("bin"), "DOCKER_CONFIG="+p.Dir)

		p.Write(asuser.Files{"config.json": fmt.Sprintf(`{"credHelpers": {%q: "broken"}}`, registry)})
		Expect(run(p, "docker", 1)).To(refusal("could not pull", "the login has expired"))

		p.Write(asuser.Files{"config.json": `{"credsStore": "absent"}`})
		Expect(run(p, "docker", 1)).To(refusal("could not pull", `"docker-credential-absent": executable file not found`))

		p.Write(asuser.Files{"config.json": `{"credHelpers": {"127.0.0.1:1": "broken"}, ` + loginAt(registry) + "}"})
		result := run(p, "docker", 1)
		Expect(result.Summary()).To(Hold())
		Expect(result.Stderr).To(ContainSubstring("pulling " + base))

		By("not asking the registry again")
		p.Write(asuser.Files{"config.json": "{}"})
		Expect(run(p, "docker", 1).Summary()).To(Hold())
	})

	// On the containerd image store a pull would succeed, and BuildKit still not find the image.
	DescribeTable("is built from images that are pinned by digest, with no help from a pull",
		func(gets func(*http.Request) bool, logsIn bool) {
			registry, _, pinned := serveImage(runtime.GOARCH, byToken(gets))
			p := dockerfileProject(fmt.Sprintf(`FROM scratch
COPY --from=%s /busybox /
RUN --mount=from=%[1]s,target=/base ["/base/busybox", "true"]
CMD ["/busybox", "sleep", "60"]`, pinned), "", nil)
			if logsIn {
				p.Write(asuser.Files{"config.json": "{" + loginAt(registry) + "}"})
			}
			p.Env = append(p.Env, "DOCKER_CONFIG="+p.Dir)
			engineProxy(p, func(r *http.Request) (status int, message string) {
				if strings.HasSuffix(r.URL.Path, "/images/create") {
					return http.StatusNotImplemented, "no pull"
				}
				return 0, ""
			})
			Expect(run(p, "docker", 1).Summary()).To(Hold())
		},
		Entry("private", isMe, true),
		Entry("public", func(*http.Request) bool { return true }, false),
	)

	It("for another processor is warned of", func() {
		// Its program is of this one, so that it runs with no emulator.
		registry, image := privateImage("s390x")
		p := asuser.New(asuser.Files{"config.json": "{" + loginAt(registry) + "}"})
		p.Env = append(p.Env, "DOCKER_CONFIG="+p.Dir)
		summary := p.Run("run", "--image", image, "-n", "1", "--", "/busybox", "sleep", "60").Summary()
		Expect(summary.Warnings).To(ConsistOf(ContainSubstring("is for s390x")))
	})
})
