package harness_test

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/asuser"
)

// asksForRing prints whether it may use io_uring, and waits for TERM.
const asksForRing = `#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>
int main(int count, char **words) {
  signal(SIGTERM, _exit);
  syscall(SYS_io_uring_setup, 0, 0);
  puts(errno == EPERM || errno == ENOSYS ? "ring refused" : "ring allowed");
  fflush(stdout);
  return count > 1 ? 0 : pause();
}`

// asDocker25 has any engine refuse io_uring to a container that names no seccomp profile.
func asDocker25(r *http.Request) (status int, message string) {
	const profile = `seccomp={"defaultAction": "SCMP_ACT_ALLOW", "syscalls": [{"names": ["io_uring_setup"], "action": "SCMP_ACT_ERRNO"}]}`
	if createsContainer(r) && !strings.Contains(bodyOf(r), "seccomp=") {
		const options = `"SecurityOpt":[`
		body := strings.Replace(bodyOf(r), options, options+string(asuser.Must(json.Marshal(profile)))+",", 1)
		r.Body, r.ContentLength = io.NopCloser(strings.NewReader(body)), int64(len(body))
	}
	return 0, ""
}

var _ = Describe("io_uring", Label("docker"), func() {
	It("is there or not as where the program really runs, whatever the runtime and the engine", func() {
		asuser.Need("docker", "busybox", "cc")
		p := dockerfileProject("FROM scratch\nCOPY ring /\nCMD [\"/ring\"]", "ready: {line: ^ring}", asuser.Files{
			"ring.c":    asksForRing,
			"host.yaml": "target: {command: ./ring, dir: .}\nready: {line: ^ring}",
		})
		if asuser.Sh(p.Dir, "cc -static -o ring ring.c; ./ring once") != "ring allowed" {
			Skip("needs a kernel that allows io_uring")
		}
		ring := func(arguments ...string) []string {
			return p.Run(append([]string{"run", "-n", "1"}, arguments...)...).Outputs()
		}
		Expect(ring("host.yaml", "--runtime", "local")).To(ConsistOf("ring allowed"))
		Expect(ring("host.yaml", "--runtime", "local", "--as", "docker")).To(ConsistOf("ring refused"))
		Expect(ring("s.yaml")).To(ConsistOf("ring refused"))

		engineProxy(p, asDocker25)
		Expect(ring("host.yaml", "--runtime", "docker")).To(ConsistOf("ring allowed"))
		Expect(ring("s.yaml", "--as", "kubernetes")).To(ConsistOf("ring allowed"))
	})
})
